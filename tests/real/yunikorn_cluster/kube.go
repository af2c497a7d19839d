package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

type deployment struct {
	Metadata struct{ Generation int64 }
	Spec     struct {
		Replicas int64
		Template json.RawMessage
	}
}

// object has the fields that are read of a ConfigMap, a Node or a Pod.
type object struct {
	Metadata struct {
		Name, ResourceVersion string
		Annotations           map[string]string
	}
	Data       map[string]string
	BinaryData map[string][]byte
	Status     struct{ Allocatable quantities }
	Spec       struct {
		NodeName, SchedulerName string
		Containers              []struct{ Resources struct{ Requests quantities } }
	}
}

type quantities map[string]string

var thousandths = map[string]int64{
	"m": 1, "": 1e3, "k": 1e6, "M": 1e9, "G": 1e12, "T": 1e15,
	"Ki": 1e3 << 10, "Mi": 1e3 << 20, "Gi": 1e3 << 30, "Ti": 1e3 << 40,
}

func (q quantities) resource() *si.Resource {
	amounts := map[string]*si.Quantity{}
	for name, text := range q {
		suffix := strings.TrimLeft(text, "0123456789")
		number, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
		must(err)
		if name == "cpu" {
			amounts["vcore"] = &si.Quantity{Value: number * thousandths[suffix]}
		} else {
			amounts[name] = &si.Quantity{Value: number * thousandths[suffix] / 1e3}
		}
	}
	return &si.Resource{Resources: amounts}
}

type kube struct {
	server, token string
	client        *http.Client
}

func connect(server, authorityFile, tokenFile string) *kube {
	authority, err := os.ReadFile(authorityFile)
	must(err)
	token, err := os.ReadFile(tokenFile)
	must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return &kube{server, string(token), &http.Client{Transport: transport, Timeout: 30 * time.Second}}
}

func (k *kube) get(path string, into any) bool { return k.call(http.MethodGet, path, nil, into) }

func (k *kube) patch(path string, patch any) bool {
	body, err := json.Marshal(patch)
	must(err)
	return k.call(http.MethodPatch, path, body, &struct{}{})
}

// list gives the objects by name, or nil if the call failed.
func (k *kube) list(path string) map[string]object {
	var answer struct{ Items []object }
	if !k.get(path, &answer) {
		return nil
	}
	found := map[string]object{}
	for _, item := range answer.Items {
		found[item.Metadata.Name] = item
	}
	return found
}

func (k *kube) call(method, path string, body []byte, into any) bool {
	request, err := http.NewRequest(method, k.server+path, bytes.NewReader(body))
	must(err)
	request.Header.Set("Authorization", "Bearer "+k.token)
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := k.client.Do(request)
	if err != nil {
		log.Print(err)
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Print(method, " ", path, ": ", response.Status)
		return false
	}
	return json.NewDecoder(response.Body).Decode(into) == nil
}
