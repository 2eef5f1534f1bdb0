package report

import (
	"strings"

	"sorsa-etl/internal/doctor"
	"sorsa-etl/pipeline"
)

// Doctor describes an examination.
func Doctor(p *Page, r doctor.Report) {
	for _, check := range r.Checks {
		if check.Detail == doctor.NotReached {
			continue
		}
		label := string(check.Result)
		if check.Result == doctor.Broken {
			label = strings.ToUpper(label)
		}
		p.Row(label, check.Name, check.Detail)
		if check.Result == doctor.Broken {
			p.Row("", "", "So: "+check.Consequence)
		}
	}
	broken, untested := r.Named(doctor.Broken), r.Named(doctor.Untested)
	p.Line("")
	p.Line("%d held, %d broken, %d untested; %s (%s).", len(r.Named(doctor.Held)), len(broken), len(untested), Counted(r.Requests, "request"), money(r.Dollars))
	if r.Sandbox {
		p.Line("%s is the sandbox, so this says nothing about the real API.", r.Host)
	}
	switch {
	case r.Status == pipeline.KeyRefused:
		p.Line("Next: check the key and its plan, then run this again.")
	case len(broken) > 0 && r.Requests == 0:
		p.Line("Next: correct what is broken, then run this again.")
	case len(broken) > 0:
		p.Line("Next: correct the set-up if that is broken. If it is the API, the \"So:\" lines say which data not to rely on; run this again with --save FILE for a bug report.")
	case r.Status != pipeline.Done:
		p.Line("Next: run this again, since it stopped before the end.")
	default:
		p.Line("Next: sorsa-etl pull search %s --since 1d --dry-run", ShellWord(r.Query))
	}
}
