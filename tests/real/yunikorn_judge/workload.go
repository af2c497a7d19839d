package main

import (
	"encoding/json"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-core/pkg/common/configs"
	"github.com/apache/yunikorn-core/pkg/common/security"
	"github.com/apache/yunikorn-core/pkg/entrypoint"
	corelog "github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"
)

// A workload runs on the unchanged core, in simulated time. The core starts inside a bubble of Go's testing/synctest,
// where the clock moves only when every goroutine waits. So all of its own delays and timers keep their real lengths.
type workload struct {
	Config       string             `json:"config"`
	Nodes        []map[string]int64 `json:"nodes"`
	Applications []*application     `json:"applications"`
}

type outcome struct {
	Error        string    `json:"error"`
	Applications []*report `json:"applications"`
}

// patience is how many seconds the run goes on when nothing starts and nothing is due. It outlasts a gang's timeout.
const patience = 1000

const longest = 12 * 3600

func runWorkload() {
	var w workload
	must(json.NewDecoder(os.Stdin).Decode(&w))
	quiet := zap.NewProductionConfig()
	quiet.Level.SetLevel(zap.FatalLevel)
	corelog.InitializeLogger(zap.NewNop(), &quiet)
	inBubble := func(t *testing.T) {
		synctest.Test(t, func(*testing.T) {
			must(json.NewEncoder(os.Stdout).Encode(w.run()))
			os.Exit(0) // the core's goroutines never end
		})
	}
	os.Args = os.Args[:1]
	testing.Main(nil, []testing.InternalTest{{Name: "workload", F: inBubble}}, nil, nil)
}

func (w workload) run() (answer outcome) {
	s := &shim{due: map[int][]func(){}, pods: map[string]*pod{}, apps: map[string]*application{}}
	s.core = entrypoint.StartAllServicesWithManualScheduler()
	security.GetUserGroupCache(configs.UserGroupResolver{}, nil, nil)
	_, err := s.core.RMProxy.RegisterResourceManager(&si.RegisterResourceManagerRequest{
		RmID: rmID, PolicyGroup: policyGroup, Config: w.Config,
		ExtraConfig: map[string]string{
			configs.CMEventTrackingEnabled: "false", configs.HealthCheckInterval: "0s", "log.level": "FATAL",
		},
	}, s)
	if err != nil {
		return outcome{Error: err.Error()}
	}
	s.addNodes(w.Nodes)
	for _, app := range w.Applications {
		s.after(app.Submitted, func() { s.submit(app) })
		answer.Applications = append(answer.Applications, &app.report)
	}
	for lastBusy := 0; s.now < lastBusy+patience && (len(s.due) > 0 || s.waiting > 0); {
		s.second()
		if len(s.due) > 0 {
			lastBusy = s.now
		}
		if s.now++; s.now > longest {
			return outcome{Error: "the workload did not end"}
		}
		time.Sleep(time.Second) // the core's timers fire here, and belong to the new second
	}
	return answer
}

// second does what is due, and then runs the scheduler's loop until a round changes nothing.
func (s *shim) second() {
	for {
		for s.settle(); len(s.due[s.now]) > 0; s.settle() {
			actions := s.due[s.now]
			delete(s.due, s.now)
			for _, action := range actions {
				action()
			}
		}
		if s.waiting == 0 {
			return
		}
		// A round that only reserves a node reports no activity.
		before := s.reservedNodes()
		if !scheduleOnce(s.core.Scheduler.GetClusterContext()) && s.reservedNodes() == before && len(s.due[s.now]) == 0 {
			return
		}
	}
}

func (s *shim) settle() { synctest.Wait() }

func (s *shim) reservedNodes() (count int) {
	for _, node := range s.partition().GetNodes() {
		if node.IsReserved() {
			count++
		}
	}
	return count
}
