package main

import (
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/apache/yunikorn-core/pkg/entrypoint"
	corelog "github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-core/pkg/webservice"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"
)

const (
	rmID           = "mycluster"
	partition      = "default"
	configMapsPath = "/api/v1/namespaces/yunikorn/configmaps"
)

type shim struct {
	core        api.SchedulerAPI
	nodes, pods map[string]object
}

// schedule runs one scheduler process. Like the shim, it exits if the core refuses the config at the start.
func schedule(cluster *kube, listen, ignoreFile string) {
	configMaps := cluster.list(configMapsPath)
	if configMaps == nil {
		log.Fatal("the ConfigMaps cannot be read")
	}
	quiet := zap.NewProductionConfig()
	corelog.InitializeLogger(zap.NewNop(), &quiet)
	webservice.Address = listen // The build adds this variable to its copy of the core.
	s := &shim{core: entrypoint.StartAllServices().RMProxy}
	loaded, seen := overlay(configMaps)
	group := loaded.policyGroup() // Only a restart changes it.
	_, err := s.core.RegisterResourceManager(&si.RegisterResourceManagerRequest{
		RmID: rmID, PolicyGroup: group, Config: loaded[group+".yaml"], ExtraConfig: loaded.extra(),
		BuildInfo: map[string]string{"buildVersion": "1.8.0"},
	}, s)
	must(err)

	for ; ; time.Sleep(pause) {
		if nodes := cluster.list("/api/v1/nodes"); nodes != nil {
			s.followNodes(nodes)
		}
		if pods := cluster.list("/api/v1/namespaces/default/pods"); pods != nil {
			s.followPods(pods)
		}
		configMaps = cluster.list(configMapsPath)
		stored, version := overlay(configMaps)
		if configMaps == nil || version == seen {
			continue
		}
		seen = version
		// The update that switches hot refresh off is the last to be passed on.
		if _, err := os.Stat(ignoreFile); err == nil || !loaded.hotRefresh() {
			continue
		}
		loaded = stored
		report(s.core.UpdateConfiguration(&si.UpdateConfigurationRequest{
			RmID: rmID, PolicyGroup: group, Config: loaded[group+".yaml"], ExtraConfig: loaded.extra(),
		}))
	}
}

// followNodes passes on sizes. The shim tells the core of neither readiness nor cordons.
func (s *shim) followNodes(nodes map[string]object) {
	send := func(node object, action si.NodeInfo_ActionFromRM) {
		report(s.core.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{{
			NodeID: node.Metadata.Name, Action: action, SchedulableResource: node.Status.Allocatable.resource(),
		}}}))
	}
	for name, node := range nodes {
		if known, found := s.nodes[name]; !found {
			send(node, si.NodeInfo_CREATE)
			time.Sleep(pause) // Nodes and allocations reach the core by separate channels.
		} else if known.Metadata.ResourceVersion != node.Metadata.ResourceVersion {
			send(node, si.NodeInfo_UPDATE)
		}
	}
	for name, node := range s.nodes {
		if _, found := nodes[name]; !found {
			send(node, si.NodeInfo_DECOMISSION)
		}
	}
	s.nodes = nodes
}

func (s *shim) followPods(pods map[string]object) {
	for name, pod := range pods {
		if _, found := s.pods[name]; !found {
			s.add(name, pod)
		}
	}
	for name, pod := range s.pods {
		if _, found := pods[name]; !found {
			s.remove(name, pod)
		}
	}
	s.pods = pods
}

// add makes each of YuniKorn's pods an application of its own, described by the annotation "application".
func (s *shim) add(name string, pod object) {
	ask := &si.Allocation{
		AllocationKey: name, PartitionName: partition,
		ResourcePerAlloc: pod.Spec.Containers[0].Resources.Requests.resource(),
	}
	if pod.Spec.SchedulerName == "yunikorn" {
		var app struct {
			User, Queue string
			Groups      []string
			Tags        map[string]string
		}
		must(json.Unmarshal([]byte(pod.Metadata.Annotations["application"]), &app))
		report(s.core.UpdateApplication(&si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{{
			ApplicationID: name, PartitionName: partition, QueueName: app.Queue, Tags: app.Tags,
			Ugi: &si.UserGroupInformation{User: app.User, Groups: app.Groups},
		}}}))
		ask.ApplicationID = name
	} else {
		ask.NodeID, ask.AllocationTags = pod.Spec.NodeName, map[string]string{"foreign": "default"}
	}
	report(s.core.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{ask}}))
}

func (s *shim) remove(name string, pod object) {
	if pod.Spec.SchedulerName == "yunikorn" {
		// Left to itself, the core would call the application completed only 30 seconds after its last pod.
		report(s.core.UpdateApplication(&si.ApplicationRequest{
			RmID: rmID, Remove: []*si.RemoveApplicationRequest{{ApplicationID: name, PartitionName: partition}},
		}))
		return
	}
	report(s.core.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{
			AllocationKey: name, PartitionName: partition, TerminationType: si.TerminationType_STOPPED_BY_RM,
		}},
	}}))
}

func report(err error) {
	if err != nil {
		log.Print(err)
	}
}

// The core's callbacks. Tests read every outcome from its REST API, and any pod fits any node.

func (*shim) UpdateAllocation(*si.AllocationResponse) error                            { return nil }
func (*shim) UpdateApplication(*si.ApplicationResponse) error                          { return nil }
func (*shim) UpdateNode(*si.NodeResponse) error                                        { return nil }
func (*shim) Predicates(*si.PredicatesArgs) error                                      { return nil }
func (*shim) SendEvent([]*si.EventRecord)                                              {}
func (*shim) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
func (*shim) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{}
}
