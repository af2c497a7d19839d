// This program stands where YuniKorn's Kubernetes shim and the Deployment controller stand.
// Everything it is told comes through the API server, except for the file named by -ignore.
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"time"
)

const (
	pause          = 200 * time.Millisecond
	deploymentPath = "/apis/apps/v1/namespaces/yunikorn/deployments/yunikorn-scheduler"
)

func main() {
	server := flag.String("server", "", "the API server's address")
	authority := flag.String("ca", "", "a file with its certificate")
	token := flag.String("token", "", "a file with a bearer token")
	listen := flag.String("listen", "", "where the scheduler serves REST")
	ignore := flag.String("ignore", "", "config updates are dropped while this file exists")
	pod := flag.Bool("pod", false, "be the scheduler, and not its controller")
	flag.Parse()
	if *listen == "" {
		log.Fatal("-listen is required")
	}
	api := connect(*server, *authority, *token)
	if *pod {
		schedule(api, *listen, *ignore)
	} else {
		control(api)
	}
}

// control keeps one scheduler process running, and replaces it when the pod template changes.
func control(api *kube) {
	var process *exec.Cmd
	var exited chan error
	var template string
	var reported int64
	for ; ; time.Sleep(pause) {
		var wanted deployment
		if !api.get(deploymentPath, &wanted) {
			continue
		}
		if process != nil && (len(exited) > 0 || wanted.Spec.Replicas == 0 || string(wanted.Spec.Template) != template) {
			_ = process.Process.Kill() // It may have exited already.
			log.Print("the scheduler ended: ", <-exited)
			process = nil
			time.Sleep(pause)
		}
		if process == nil && wanted.Spec.Replicas > 0 {
			template = string(wanted.Spec.Template)
			process, exited = startPod()
		}
		// As with the Helm chart, which has no readiness probe, a pod counts as available once it is started.
		count := wanted.Spec.Replicas
		status := map[string]int64{
			"observedGeneration": wanted.Metadata.Generation,
			"replicas":           count, "updatedReplicas": count, "readyReplicas": count, "availableReplicas": count,
		}
		if reported != wanted.Metadata.Generation && api.patch(deploymentPath+"/status", map[string]any{"status": status}) {
			reported = wanted.Metadata.Generation
		}
	}
}

func startPod() (*exec.Cmd, chan error) {
	process := exec.Command(os.Args[0], append(os.Args[1:], "-pod")...)
	process.Stdout, process.Stderr = os.Stdout, os.Stderr
	must(process.Start())
	exited := make(chan error, 1)
	go func() { exited <- process.Wait() }()
	return process, exited
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
