package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"sorsa-etl/internal/saved"
	"sorsa-etl/internal/targets"
	"sorsa-etl/load"
	"sorsa-etl/load/archive"
	"sorsa-etl/load/state"
	"sorsa-etl/pipeline/origin"
	"sorsa-etl/pipeline/plan"
	"sorsa-etl/pipeline/stages"
	"sorsa-etl/transform"
)

// Import is a set of files that other scripts saved.
type Import struct {
	// Files holds paths; "-" is standard input.
	Files []string
	// Name is the source that source_tweets shows. It is also the rows' target,
	// since a file's name says nothing of what is in it.
	Name string
	// ObservedAt is when the files were saved. With the zero time, nothing that
	// is stored is overwritten.
	ObservedAt time.Time

	into state.Origin
}

// Run loads the files, by the same transformers and loader as a pull.
func (im Import) Run(ctx context.Context, job plan.Job, env Environment) (Summary, error) {
	files := make([]*importedFile, len(im.Files))
	for i, path := range im.Files {
		file, err := newImportedFile(path)
		if err != nil {
			return refused(err)
		}
		files[i] = file
	}
	return inSession(ctx, job, env, func(s *session) (err error) {
		if im.into, err = state.ReadOrigin(s.ctx, s.warehouse); err != nil {
			return err
		}
		// Nothing is paid for, so batches close by size alone, and a rerun makes the same ones.
		return s.recorded(0, func() error { return im.load(s, files) })
	})
}

// importedFile is one file's progress and tally.
type importedFile struct {
	path  string
	size  int64
	read  atomic.Int64
	tally *tally
}

func newImportedFile(path string) (*importedFile, error) {
	f := &importedFile{path: path, tally: newTally(path, stages.ImportKind)}
	if path == "-" {
		return f, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, &UsageError{err}
	case info.IsDir():
		return nil, Usagef("%s is a folder; name its files, as in %s", path, filepath.Join(path, "*.json"))
	}
	f.size = info.Size()
	return f, nil
}

func (im Import) load(s *session, files []*importedFile) (err error) {
	if err := s.stages.Change(state.Put(state.SourceTarget{Source: im.Name, Key: state.Key{Kind: stages.ImportKind, Target: im.Name}, Listed: true})); err != nil {
		return err
	}
	stopProgress := s.showProgress(func() []Progress { return []Progress{importProgress(files)} })
	for i := 0; i < len(files) && err == nil; i++ {
		err = im.loadFile(s, files[i])
	}
	err = worst(err, s.stages.Flush())
	if err == nil && !im.ObservedAt.IsZero() {
		err = cmp.Or(s.stages.MergeAfter(s.ctx, s.warehouse, im.ObservedAt), s.stages.Flush())
	}
	stopProgress()
	for _, f := range files {
		summary := f.tally.summary
		var fileErr error
		if summary.InvalidLines > 0 || summary.Failed > 0 {
			fileErr = ErrPartial
		}
		if !f.tally.ended {
			fileErr = worst(fileErr, err)
		}
		summary.Status, summary.Targets = StatusOf(fileErr), 1
		summary.Left = summary.left()
		s.summary.Sources = append(s.summary.Sources, summary)
		err = worst(err, fileErr)
	}
	return err
}

func importProgress(files []*importedFile) Progress {
	p := Progress{Name: stages.ImportKind, Started: true}
	var read, size int64
	for _, f := range files {
		read, size = read+f.read.Load(), size+f.size
		f.tally.update(func(s *SourceSummary) { p.Items, p.Ended = p.Items+s.Items, f.tally.ended })
	}
	if size > 0 {
		p.Fraction = min(1, float64(read)/float64(size))
	}
	return p
}

// loadFile returns only what stops the whole import.
func (im Import) loadFile(s *session, f *importedFile) error {
	pieces := 0
	err := f.split(s.env.Stdin(), func(piece saved.Piece) error {
		pieces++
		if err := origin.CheckSaved(im.into, f.path, piece.Text); err != nil {
			return err
		}
		return cmp.Or(context.Cause(s.ctx), s.stages.Send(im.page(f, piece)))
	})
	switch {
	case errors.Is(err, stages.ErrStopped) || errors.Is(err, origin.ErrOtherKind) || err != nil && s.ctx.Err() != nil:
		return err
	case err != nil:
		f.tally.problem(plan.Failed, f.path, err.Error())
	default:
		f.tally.count(plan.Fetched, 1)
		if pieces == 0 {
			s.notes.warn("%s holds nothing", f.path)
		}
	}
	f.tally.end()
	return nil
}

func (f *importedFile) split(stdin io.Reader, each func(saved.Piece) error) error {
	if f.path == "-" {
		return saved.Split(stdin, each)
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return saved.Split(bufio.NewReaderSize(io.TeeReader(file, f), 256<<10), each)
}

// Write counts the bytes that have been read.
func (f *importedFile) Write(p []byte) (int, error) {
	f.read.Add(int64(len(p)))
	return len(p), nil
}

func (im Import) page(f *importedFile, piece saved.Piece) *stages.Page {
	place := validText(f.path + " line " + strconv.Itoa(piece.Line))
	p := &stages.Page{Shape: transform.Saved, Target: targets.Target{Text: im.Name}, Page: load.Page{Response: &archive.Response{
		Kind: stages.ImportKind, Target: im.Name, Request: place, ObservedAt: im.ObservedAt, Accepted: true, Body: piece.Text,
	}}}
	p.Imported = func(result transform.Result) { f.tally.countImported(place, result) }
	if piece.Err != nil {
		p.Shape = transform.Unreadable(piece.Err)
	}
	return p
}
