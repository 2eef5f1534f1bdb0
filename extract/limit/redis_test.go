package limit

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const password = "hunter2-password"

// startValkey returns the address of a new server, and a function that kills it.
func startValkey(t *testing.T) (addr string, kill func()) {
	t.Helper()
	if os.Getenv("SORSA_ETL_INTEGRATION") != "1" {
		t.Skip("set SORSA_ETL_INTEGRATION=1 and put valkey-server on PATH to run this test")
	}
	addr = freeAddress(t)
	host, port, _ := net.SplitHostPort(addr)
	cmd := exec.Command("valkey-server", "--bind", host, "--port", port, "--requirepass", password, "--save", "", "--dir", t.TempDir())
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(kill)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			return addr, kill
		}
	}
	t.Fatal("valkey-server ended before it was ready")
	return "", nil
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func connect(t *testing.T, addr, password string) *Redis {
	t.Helper()
	r, err := NewRedis("redis://:" + password + "@" + addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func TestRedisMachinesTakeTurns(t *testing.T) {
	addr, _ := startValkey(t)
	r := connect(t, addr, password)
	checkTakesTurns(t, r, connect(t, addr, password))
	if ttl := r.client.PTTL(t.Context(), "sorsa-etl:rate:a").Val(); ttl <= 0 || ttl > 10*time.Second {
		t.Errorf("the state expires in %v", ttl)
	}
}

func TestRedisSpacesTurnsForTheFastest(t *testing.T) {
	addr, _ := startValkey(t)
	r := connect(t, addr, password)
	mustBook(t, r, "a", 1)
	if _, err := r.Book(t.Context(), "a", time.Minute, 1); err != nil {
		t.Fatal(err)
	}
	if wait := mustBook(t, r, "a", 1); wait > 2*time.Second {
		t.Errorf("a slow process made a fast one wait %v", wait)
	}
}

func TestRedisFailureIsSaidWithoutThePassword(t *testing.T) {
	addr, kill := startValkey(t)
	check := func(r *Redis, before func(*Pool)) {
		var notices []string
		p := New(Options{IDs: []string{"a"}, Rate: 20, Scheduler: r, Notify: func(text string) { notices = append(notices, text) }})
		before(p)
		mustAcquire(t, p)
		mustAcquire(t, p)
		if len(notices) != 1 || !strings.Contains(notices[0], addr) || strings.Contains(notices[0], password) {
			t.Errorf("notices %q", notices)
		}
	}
	check(connect(t, addr, password+"-wrong"), func(*Pool) {})
	check(connect(t, addr, password), func(p *Pool) {
		mustAcquire(t, p)
		kill()
	})
}

func TestBadRedisURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"http://:" + password + "@host", "redis://:" + password + "%zz@host", "redis://host/" + password} {
		if _, err := NewRedis(url); err == nil || strings.Contains(err.Error(), password) {
			t.Errorf("%s: %v", url, err)
		}
	}
}
