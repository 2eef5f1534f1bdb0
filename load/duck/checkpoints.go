package duck

import (
	"errors"
	"sync"
)

// checkpoints says when a commit also moves DuckDB's log into its file.
type checkpoints struct {
	mu        sync.Mutex
	threshold string
	// postponing counts the calls of withoutCheckpoints that are running.
	postponing int
}

// DefaultCheckpointThreshold is DuckDB's own.
const DefaultCheckpointThreshold = "16MiB"

// SetCheckpointThreshold sets the size of the log that starts a checkpoint.
func (e *Engine) SetCheckpointThreshold(size string) error {
	return e.changeCheckpoints(func(c *checkpoints) { c.threshold = size })
}

// withoutCheckpoints is for work that may use all the memory. A commit that runs
// out of it can be repeated, but a checkpoint that does ends the engine.
func (e *Engine) withoutCheckpoints(work func() error) error {
	err := e.changeCheckpoints(func(c *checkpoints) { c.postponing++ })
	if err == nil {
		err = work()
	}
	return errors.Join(err, e.changeCheckpoints(func(c *checkpoints) { c.postponing-- }))
}

func (e *Engine) changeCheckpoints(change func(*checkpoints)) error {
	c := &e.checkpoints
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c)
	if c.postponing > 0 {
		return e.Exec("SET checkpoint_threshold = '1TB'")
	}
	return e.Exec("SET checkpoint_threshold = '" + c.threshold + "'")
}
