// The judge reports what the real yunikorn-core does with configs and applications.
// It reads one request per line and writes one answer per line, in order. It opens no port.
//
// A request is a list of steps. The first starts the scheduler on two nodes of 100 GiB and 32 cores.
// Its "extra" gives each node further resources.
//
//	{"config": yaml text}                               a start or a live update
//	{"user", "groups", "queue", "tags", "pods"}         an application in the partition "default"
//	{"schedule": true}                                  one round of scheduling and of quota preemption
//	{"more": step number, "pods"}                       further pods for the application of that step
//	{"fill": true}                                      scheduling until no further pod can start
//
// "pods" is {"running": count, "pending": count}. Each pod takes 1 GiB and 1 core. Those that run are on a node already,
// as the shim reports them after a restart. It may also have "asking": count, for pods of "size" that the scheduler is
// to place, and "gang": true. The result of a fill has "held": the count of pods by the step number of their application.
//
// An answer has one result for each step, up to a failed start, a crash or a hang:
//
//	{"error", "queue", "checksum", "partitions": {name: root queue as the REST API gives it}}
//
// The error of a crash starts with "panic:", and that of a deadlock with "hang:".
//
// A request that is an object is a workload, which workload.go describes. Its answer is a list of one outcome.
//
// The core keeps users, groups and the running config in package variables, so each request has its own process.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

const (
	childFlag    = "-run-core"
	workloadFlag = "-run-workload"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) == 2 && os.Args[1] == childFlag {
		runCore()
		return
	}
	if len(os.Args) == 2 && os.Args[1] == workloadFlag {
		runWorkload()
		return
	}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request json.RawMessage
		err := in.Decode(&request)
		if errors.Is(err, io.EOF) {
			return
		}
		must(err)
		must(out.Encode(isolate(request)))
	}
}

// isolate runs a request in a child, which prints a line after each step.
func isolate(request []byte) []any {
	self, err := os.Executable()
	must(err)
	var stderr strings.Builder
	flag, collection := childFlag, "GOGC=off"
	if request[0] == '{' {
		flag, collection = workloadFlag, "GOGC=400"
	}
	child := exec.Command(self, flag)
	child.Stdin, child.Stderr = bytes.NewReader(request), &stderr
	// A fixed environment, because the core reads settings from it.
	child.Env = []string{"GOMAXPROCS=1", collection, "GOMEMLIMIT=1GiB"}
	output, runErr := child.Output()

	var results []any
	for line := range bytes.Lines(output) {
		results = append(results, json.RawMessage(line))
	}
	if runErr != nil {
		cause, _, _ := strings.Cut(stderr.String(), "\n")
		if !strings.HasPrefix(cause, "panic:") && !strings.HasPrefix(cause, "hang:") {
			log.Fatalf("%s (%v)", cause, runErr)
		}
		results = append(results, result{Error: cause})
	}
	return results
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
