package main

import (
	"fmt"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/common"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// grace is how many seconds a preempted pod takes to stop.
const grace = 2

// shim tells the core about a workload's nodes and pods, as the Kubernetes shim does.
type shim struct {
	manager

	now     int
	lock    sync.Mutex
	due     map[int][]func()
	apps    map[string]*application
	pods    map[string]*pod
	waiting int
}

type pod struct {
	Size        map[string]int64 `json:"size"`
	Asked       int              `json:"asked"`
	Started     *int             `json:"started"`
	Ended       *int             `json:"ended"`
	Placeholder bool             `json:"placeholder"`
	Preempted   bool             `json:"preempted"`

	app     *application
	key     string
	group   string
	driver  bool
	seconds int
}

func (s *shim) after(seconds int, action func()) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.due[s.now+seconds] = append(s.due[s.now+seconds], action)
}

func (s *shim) addNodes(sizes []map[string]int64) {
	add := &si.NodeRequest{RmID: rmID}
	for number, size := range sizes {
		add.Nodes = append(add.Nodes, &si.NodeInfo{
			NodeID: fmt.Sprintf("node%04d", number), Action: si.NodeInfo_CREATE, SchedulableResource: resource(size),
		})
	}
	must(s.core.RMProxy.UpdateNode(add))
}

func (s *shim) ask(p pod) {
	p.Asked, p.Started, p.Ended, p.Preempted = s.now, nil, nil, false
	p.key = strconv.Itoa(len(s.pods))
	s.pods[p.key] = &p
	p.app.report.Pods = append(p.app.report.Pods, &p)
	s.waiting++
	must(s.core.RMProxy.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{{
		AllocationKey:    p.key,
		ApplicationID:    p.app.ID,
		PartitionName:    partition,
		ResourcePerAlloc: resource(p.Size, map[string]int64{"pods": 1}),
		AllocationTags:   map[string]string{common.CreationTime: strconv.FormatInt(time.Now().Unix(), 10)},
		Priority:         p.app.Priority,
		Placeholder:      p.Placeholder,
		TaskGroupName:    p.group,
		Originator:       p.driver,
		PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: true, AllowPreemptOther: true},
	}}}))
}

// release is false for a pod that had ended already.
func (s *shim) release(p *pod, why si.TerminationType) bool {
	if p.Ended != nil {
		return false
	}
	now := s.now
	p.Ended = &now
	if p.Started == nil {
		s.waiting--
	}
	must(s.core.RMProxy.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{
			PartitionName: partition, ApplicationID: p.app.ID, AllocationKey: p.key, TerminationType: why,
		}},
	}}))
	return true
}

func (s *shim) UpdateNode(*si.NodeResponse) error { return nil }

func (s *shim) UpdateApplication(r *si.ApplicationResponse) error {
	for _, each := range r.Accepted {
		s.after(0, func() { s.accepted(s.apps[each.ApplicationID]) })
	}
	for _, each := range r.Rejected {
		s.after(0, func() { s.apps[each.ApplicationID].report.Rejected = each.Reason })
	}
	for _, each := range r.Updated {
		if each.State == "Resuming" {
			s.after(1, func() { s.begin(s.apps[each.ApplicationID]) })
		}
	}
	return nil
}

func (s *shim) UpdateAllocation(r *si.AllocationResponse) error {
	for _, each := range r.RejectedAllocations {
		log.Fatal(each.Reason)
	}
	for _, each := range r.New {
		s.after(0, func() { s.started(s.pods[each.AllocationKey]) })
	}
	for _, each := range r.Released {
		switch why := each.TerminationType; why {
		case si.TerminationType_PREEMPTED_BY_SCHEDULER:
			s.after(grace, func() { s.preempted(s.pods[each.AllocationKey]) })
		case si.TerminationType_PLACEHOLDER_REPLACED, si.TerminationType_TIMEOUT:
			s.after(0, func() { s.release(s.pods[each.AllocationKey], why) })
		}
	}
	return nil
}
