package commands_test

import (
	"strings"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/pipeline"
	"sorsa-etl/schemas"
)

func TestCSVGuardsOnlyWhatCouldRun(t *testing.T) {
	exact := []string{
		"@demo_b thanks (really)!", "@demo_b", "@demo_b: yes!", "@demo_a @demo_b 👍", "@demo_b +1", "@demo_b https://t.co/abc",
		"one\rtwo", "one\r\ntwo", "- first point", "+1 for this", "-1.5", "+358401234567", "-", "a=b", "f(x)",
	}
	guarded := []string{
		"=1+1", "+1+1", "-1+1", "@SUM(1)", "@a x|y", "@SUM (1)", "@A1+B1", "@a b+SUM(1)", "-a b+SUM (1)", " =A1", "\r=A1", "＝1+1", "＠ＳＵＭ（1）",
		"-2+3+cmd|' /C calc'!A0", "@a 'C:/[b.xls]c'!A1", "+A1", "=two words",
	}
	simulate(t, func(r *apptest.Rig) {
		r.Must(pipeline.Done, "import", samplePage)
		expect := func(texts []string, prefix, note string, flags ...string) {
			r.T.Helper()
			var literals []string
			want := "v\n"
			for _, text := range texts {
				literals = append(literals, schemas.Literal(text))
				if strings.Contains(text, "\r") {
					want += `"` + prefix + text + "\"\n"
				} else {
					want += prefix + text + "\n"
				}
			}
			got := r.Must(pipeline.Done, append([]string{"sql", "--format", "csv", "SELECT unnest([" + strings.Join(literals, ", ") + "]) AS v"}, flags...)...)
			if got.Stdout != want || !strings.Contains(got.Stderr, note) || note == "" && got.Stderr != "" {
				r.T.Errorf("got %q and %q\nwant %q and %q", got.Stdout, got.Stderr, want, note)
			}
		}
		expect(exact, "", "")
		expect(guarded, "'", "guarded 17 cells")
		expect(append(guarded, "a\x1bb"), "", "", "--exact")
	})
}
