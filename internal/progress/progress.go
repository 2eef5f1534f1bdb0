// Package progress shows how far a command has come.
package progress

import (
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"sorsa-etl/internal/output"
	"sorsa-etl/internal/report"
	"sorsa-etl/pipeline"
)

// logEvery is how often progress is logged where there is no terminal.
const logEvery = 10 * time.Second

// Display shows each source as a bar on a terminal, and as log lines elsewhere.
type Display struct {
	log *slog.Logger
	// bars is nil without a terminal.
	bars     *mpb.Progress
	loggedAt time.Time

	mu     sync.Mutex
	meters []*meter
}

// OnTerminal returns a display with bars, and the writer that puts other lines above them.
func OnTerminal(terminal *os.File) (*Display, io.Writer) {
	bars := mpb.New(mpb.WithOutput(terminal), mpb.WithWidth(20))
	return &Display{bars: bars}, bars
}

// InLog returns a display that logs a line for each source now and then.
func InLog(log *slog.Logger) *Display { return &Display{log: log, loggedAt: time.Now()} }

// Show takes where each source stands, always in the same order.
func (p *Display) Show(sources []pipeline.Progress) {
	logNow := p.bars == nil && time.Since(p.loggedAt) >= logEvery
	if logNow {
		p.loggedAt = time.Now()
	}
	for i, source := range sources {
		if i == len(p.meters) {
			p.meters = append(p.meters, p.newMeter(source.Name))
		}
		m := p.meters[i]
		p.mu.Lock()
		m.update(source)
		p.mu.Unlock()
		switch {
		case m.bar != nil:
			m.bar.SetCurrent(int64(source.Fraction * (barSteps - 1)))
		case logNow && source.Started && !source.Ended:
			p.log.Info("progress", "source", source.Name, "requests", source.Requests, "items", source.Items,
				"per_second", fmt.Sprintf("%.1f", m.rate()), "time_left", m.timeLeft())
		}
	}
}

const barSteps = 1000

func (p *Display) newMeter(name string) *meter {
	m := &meter{}
	if p.bars != nil {
		m.bar = p.bars.AddBar(barSteps, mpb.PrependDecorators(decor.Name(output.Clean(name), decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				p.mu.Lock()
				defer p.mu.Unlock()
				return m.describe()
			})))
	}
	return m
}

// Close takes the bars off the screen, since the summary follows.
func (p *Display) Close() {
	if p.bars == nil {
		return
	}
	for _, m := range p.meters {
		m.bar.Abort(true)
	}
	p.bars.Wait()
}

// meter works out a source's recent pace.
type meter struct {
	bar     *mpb.Bar
	latest  pipeline.Progress
	samples []sample
}

type sample struct {
	at time.Time
	pipeline.Progress
}

// paceWindow is long enough to hold a few pages of even a single chain.
const paceWindow = 15 * time.Second

func (m *meter) update(p pipeline.Progress) {
	m.latest = p
	if !p.Started {
		return
	}
	m.samples = append(m.samples, sample{time.Now(), p})
	for time.Since(m.samples[0].at) > paceWindow {
		m.samples = m.samples[1:]
	}
}

func (m *meter) rate() float64 {
	if len(m.samples) < 2 {
		return 0
	}
	return float64(m.latest.Requests-m.samples[0].Requests) / time.Since(m.samples[0].at).Seconds()
}

// timeLeft goes by the recent pace, but only if both halves of the window show about
// the same one. Anything else is a burst, a stall or a size that has been revised.
func (m *meter) timeLeft() string {
	const unknown, leastWindow, mostChange = "unknown", 4 * time.Second, 2
	if len(m.samples) < 3 || m.latest.Fraction >= 1 || slices.ContainsFunc(m.samples, func(s sample) bool { return s.Unsized }) {
		return unknown
	}
	first, middle, last := m.samples[0], m.samples[len(m.samples)/2], m.samples[len(m.samples)-1]
	early, late := middle.paceSince(first), last.paceSince(middle)
	steady := min(early, late) > 0 && max(early, late) <= mostChange*min(early, late)
	if !steady || last.at.Sub(first.at) < leastWindow {
		return unknown
	}
	seconds := (1 - last.Fraction) / last.paceSince(first)
	if rate := m.rate(); rate > 0 {
		// The fraction also grows while a size is revised down, which the requests do not.
		seconds = max(seconds, float64(last.Requests)*(1-last.Fraction)/last.Fraction/rate)
	}
	return report.Span(time.Duration(math.Ceil(min(seconds, 1e9))) * time.Second)
}

// paceSince is the part of the work that was done each second.
func (s sample) paceSince(earlier sample) float64 {
	return (s.Fraction - earlier.Fraction) / s.at.Sub(earlier.at).Seconds()
}

func (m *meter) describe() string {
	text := humanize.Comma(m.latest.Items) + " items"
	if m.latest.Requests > 0 {
		text += ", " + report.Counted(m.latest.Requests, "request")
	}
	switch {
	case !m.latest.Started:
		return "waiting"
	case m.latest.Ended:
		return text
	case m.latest.Requests > 0:
		text += fmt.Sprintf(", %.1f/s", m.rate())
	}
	return text + ", time left " + m.timeLeft()
}
