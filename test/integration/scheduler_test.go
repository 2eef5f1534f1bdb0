package integration

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

// scheduler is an Airflow on SQLite that has the example DAG.
type scheduler struct {
	t       *testing.T
	program *binary.Program
	home    string
	env     []string
}

func newScheduler(t *testing.T, api *sandbox.Server) *scheduler {
	a := &scheduler{t: t, program: binary.New(t, api), home: t.TempDir()}
	a.env = []string{
		"HOME=" + a.home, "AIRFLOW_HOME=" + a.home, "PATH=" + filepath.Dir(a.program.Path) + ":/usr/bin:/bin",
		"SORSA_BASE_URL=" + a.program.BaseURL, "AIRFLOW_VAR_SORSA_API_KEY=" + a.program.Key,
		"AIRFLOW__CORE__LOAD_EXAMPLES=false", "AIRFLOW__CORE__HOSTNAME_CALLABLE=socket.gethostname",
		"AIRFLOW__USAGE_DATA_COLLECTION__ENABLED=false", "SCARF_ANALYTICS=false", "DO_NOT_TRACK=1",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	mustRun(t, a.home, a.env, tool(t, airflowPrefix, "airflow"), "db", "migrate")
	a.setDAG()
	a.setJob(example(t, "airflow/job.yaml", "/srv/sorsa", a.program.Dir))
	return a
}

// setDAG installs the example with an earlier start, no wait before a retry, and any other edits.
func (a *scheduler) setDAG(edits ...string) {
	edits = append(edits, "START = datetime(2027,", "START = datetime(2020,", "timedelta(minutes=10)", "timedelta(0)")
	write(a.t, filepath.Join(a.home, "dags", "sorsa_etl_daily.py"), example(a.t, "airflow/sorsa_etl_daily.py", edits...))
}

func (a *scheduler) setJob(job string) { write(a.t, filepath.Join(a.home, "dags", "job.yaml"), job) }

// setSource makes the job one source, with any other lines.
func (a *scheduler) setSource(source, more string) {
	a.setJob("warehouse: " + filepath.Join(a.program.Dir, "warehouse") + "\nsources: [" + source + "]\n" + more)
}

// dagRun is what Airflow's database says about its newest run.
type dagRun struct {
	// Collect and Check are the states of those tasks.
	Collect, Check string
	// Tries and Waits count the collect task's tries and reschedules.
	Tries, Waits int
	XCom         summary
	log          string
}

// run runs the interval that ends at until. If that has run before, Airflow clears its tasks first.
func (a *scheduler) run(until time.Time, env ...string) dagRun {
	a.t.Helper()
	result := run(a.t, a.home, slices.Concat(a.env, env), tool(a.t, airflowPrefix, "airflow"), "dags", "test", "sorsa_etl_daily", stamp(until))

	report := run(a.t, a.home, a.env, tool(a.t, airflowPrefix, "python"), script("last_dag_run.py"), "airflow.db")
	if report.Code != 0 {
		a.t.Fatalf("Airflow recorded no run: %s\n%s", result, report)
	}
	r := decode[dagRun](a.t, report.Stdout)
	r.log = result.String()
	return r
}

func (a *scheduler) want(r dagRun, collect, check string) {
	a.t.Helper()
	if r.Collect != collect || r.Check != check {
		a.t.Fatalf("the tasks ended as %s and %s, want %s and %s: %s", r.Collect, r.Check, collect, check, r.log)
	}
}
