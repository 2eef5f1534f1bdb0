package jobfile

import "testing"

func TestAJobThatWasPastedWithItsFence(t *testing.T) {
	job := mustParse(t, "```yaml\nsources:\n  - {kind: users, targets: [ada]}\n```\n")
	if place := job.Sources[0].Place; place != "/jobs/j.yaml:3" {
		t.Errorf("the source is at %s", place)
	}
}
