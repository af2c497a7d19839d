package main

import (
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// An application has a driver or none, and stages of pods that follow each other. A preempted pod is made again.
type application struct {
	ID        string            `json:"id"`
	User      string            `json:"user"`
	Groups    []string          `json:"groups"`
	Queue     string            `json:"queue"`
	Tags      map[string]string `json:"tags"`
	Priority  int32             `json:"priority"`
	Submitted int               `json:"submitted"`
	Driver    map[string]int64  `json:"driver"`
	Stages    []stage           `json:"stages"`
	// A gang has placeholders for its driver and its first stage, with the default timeout and the soft style.
	Gang bool `json:"gang"`

	report                   report
	begun, working           bool
	unbound                  int
	stage, asked, stillToEnd int
}

type stage struct {
	Size map[string]int64 `json:"size"`
	// Seconds has one entry for each pod.
	Seconds []int `json:"seconds"`
	// Pause comes before the stage.
	Pause int `json:"pause"`
	// Parallel is the most pods at once. The next one is made when one ends. 0 means all.
	Parallel int `json:"parallel"`
	// Ramp is the time between two pods, for an application that grows step by step.
	Ramp int `json:"ramp"`
}

type report struct {
	Queue    string `json:"queue"`
	Rejected string `json:"rejected"`
	Finished *int   `json:"finished"`
	Pods     []*pod `json:"pods"`
}

func (app *application) placeholders() (found []pod) {
	if !app.Gang {
		return nil
	}
	if app.Driver != nil {
		found = append(found, pod{app: app, Size: app.Driver, Placeholder: true, group: "driver"})
	}
	for range app.Stages[0].Seconds {
		found = append(found, pod{app: app, Size: app.Stages[0].Size, Placeholder: true, group: "workers"})
	}
	return found
}

func (app *application) member(group string) string {
	if app.Gang && app.stage == 0 {
		return group
	}
	return ""
}

func (s *shim) submit(app *application) {
	s.apps[app.ID] = app
	whole := map[string]int64{}
	for _, each := range app.placeholders() {
		whole["pods"]++
		for name, amount := range each.Size {
			whole[name] += amount
		}
	}
	must(s.core.RMProxy.UpdateApplication(&si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{{
		ApplicationID:  app.ID,
		PartitionName:  partition,
		QueueName:      app.Queue,
		Ugi:            &si.UserGroupInformation{User: app.User, Groups: app.Groups},
		Tags:           app.Tags,
		PlaceholderAsk: resource(whole),
	}}}))
}

func (s *shim) accepted(app *application) {
	app.report.Queue = s.partition().GetApplication(app.ID).GetQueuePath()
	for _, each := range app.placeholders() {
		app.unbound++
		s.ask(each)
	}
	if !app.Gang {
		s.begin(app)
	}
}

func (s *shim) begin(app *application) {
	if app.begun {
		return
	}
	app.begun = true
	if app.Driver == nil {
		s.nextStage(app)
	} else {
		s.ask(pod{app: app, Size: app.Driver, driver: true, group: app.member("driver")})
	}
}

func (s *shim) nextStage(app *application) {
	if app.stage == len(app.Stages) {
		for _, each := range app.report.Pods {
			s.release(each, si.TerminationType_STOPPED_BY_RM)
		}
		now := s.now
		app.report.Finished = &now
		return
	}
	next := app.Stages[app.stage]
	app.asked, app.stillToEnd = 0, len(next.Seconds)
	for number := range next.Seconds {
		if next.Parallel == 0 || number < next.Parallel {
			s.after(next.Pause+number*next.Ramp, func() { s.nextPod(app) })
		}
	}
}

func (s *shim) nextPod(app *application) {
	if now := app.Stages[app.stage]; app.asked < len(now.Seconds) {
		s.ask(pod{app: app, Size: now.Size, seconds: now.Seconds[app.asked], group: app.member("workers")})
		app.asked++
	}
}

func (s *shim) started(p *pod) {
	if p.Ended != nil {
		return
	}
	app, now := p.app, s.now
	p.Started = &now
	s.waiting--
	switch {
	case p.Placeholder:
		if app.unbound--; app.unbound == 0 {
			s.begin(app)
		}
	case !p.driver:
		s.after(p.seconds, func() { s.ended(p) })
	case !app.working:
		app.working = true
		s.nextStage(app)
	}
}

func (s *shim) ended(p *pod) {
	if !s.release(p, si.TerminationType_STOPPED_BY_RM) {
		return
	}
	app := p.app
	if app.stillToEnd--; app.stillToEnd == 0 {
		app.stage++
		s.nextStage(app)
	} else if app.Stages[app.stage].Parallel > 0 {
		s.nextPod(app)
	}
}

func (s *shim) preempted(p *pod) {
	if p.Ended != nil {
		return
	}
	p.Preempted = true
	if !p.Placeholder {
		s.ask(*p)
	}
	s.release(p, si.TerminationType_PREEMPTED_BY_SCHEDULER)
}
