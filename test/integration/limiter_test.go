package integration

import (
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"sorsa-etl/internal/sandbox"
	"sorsa-etl/test/binary"
)

func startValkey(t *testing.T) (server *binary.Process, addr string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr = listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(addr)
	server = binary.StartCommand(t, exec.Command("valkey-server",
		"--bind", host, "--port", port, "--save", "", "--dir", t.TempDir(), "--logfile", "/dev/stderr"))
	if !server.Logs("Ready to accept connections") {
		t.Fatalf("valkey-server: %s", server.Wait())
	}
	return server, addr
}

// With --limiter the machine's own rate file is not used, so Valkey is all that they share.
func TestValkeyKeepsThreeProcessesUnderOneLimit(t *testing.T) {
	begin(t)
	_, addr := startValkey(t)
	config, handles := sandbox.Realistic(), []string{"one", "two", "three"}
	config.Latency = 20 * time.Millisecond
	for _, handle := range handles {
		config.Accounts = append(config.Accounts, sandbox.Account{Handle: handle, Followers: 20_000})
	}
	api := sandbox.New(config)
	program := binary.New(t, api)

	var workers []*binary.Program
	var processes []*binary.Process
	for _, handle := range handles {
		worker := elsewhere(program)
		workers = append(workers, worker)
		processes = append(processes, worker.Start("pull", "followers", handle, "--json", "--limiter", "redis://"+addr))
	}
	for i, process := range processes {
		if result := process.Wait(); result.Code != 0 || slices.ContainsFunc(summaryOf(t, result).Warnings, naming(addr)) {
			t.Fatal(result)
		}
		checkFollowers(t, api, parquetOf(workers[i]), handles[i])
	}
	stats := api.Stats()
	t.Logf("%d of %d requests were refused", stats.Refused, stats.Requests)
	if stats.Refused*50 > stats.Requests {
		t.Error("that is more than 2%")
	}
}

func TestValkeyGoingAwayIsSurvivedAndReported(t *testing.T) {
	begin(t)
	valkey, addr := startValkey(t)
	api := sandbox.New(sandbox.Config{
		Accounts: []sandbox.Account{{Handle: "big", Followers: 4000}},
		OnRequest: func(r sandbox.Request) {
			if r.Number == 8 {
				valkey.Kill()
			}
		},
	})
	program := binary.New(t, api)
	s := summaryOf(t, program.Must(0, "pull", "followers", "big", "--json", "--limiter", "redis://"+addr))
	if !slices.ContainsFunc(s.Warnings, naming(addr)) {
		t.Errorf("no warning names the limiter: %q", s.Warnings)
	}
	checkFollowers(t, api, parquetOf(program), "big")
}

func naming(text string) func(string) bool {
	return func(warning string) bool { return strings.Contains(warning, text) }
}
