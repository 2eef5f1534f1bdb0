package client

// SandboxHeader is on every answer of the sandbox.
const SandboxHeader = "X-Sorsa-Sandbox"

// The kinds of server.
const (
	RealServer    = "real"
	SandboxServer = "sandbox"
)

// Server returns the kind of server that has answered so far, or "" if that is not
// known. Loopback can have either kind, so there it takes a usage answer to be real.
func (c *Client) Server() string {
	switch {
	case c.sawSandbox.Load():
		return SandboxServer
	case c.sawUsage.Load() || !c.IsLocal():
		return RealServer
	default:
		return ""
	}
}

// Host is the host and port of the base URL.
func (c *Client) Host() string { return c.base.Host }

// IsLocal reports whether the base URL is on this machine.
func (c *Client) IsLocal() bool { return isLoopback(c.base.Hostname()) }
