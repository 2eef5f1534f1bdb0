package archive

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"sorsa-etl/internal/durable"
	"sorsa-etl/internal/failpoint"
)

// fullBytes is the size at which a file takes no more responses. The newest
// file is rewritten until it gets there, so the number of files follows the
// data and not the number of runs.
const fullBytes = 2 << 20

// emptyName stands in while a folder has no responses. It never takes any,
// since every worker that shares a bucket uses the same name.
const emptyName = "0000000000000000" + parquetSuffix

// Roll moves the sealed spool files into the archive.
func (a Archive) Roll() error {
	spooled, err := a.unrolled()
	if err != nil {
		return err
	}
	published, err := a.Files()
	switch last := len(published) - 1; {
	case err != nil:
		return err
	case last < 0 && len(spooled) == 0:
		return a.join(filepath.Join(a.folder, emptyName), nil)
	case last >= 0 && len(spooled) > 0 && filepath.Base(published[last].Path) != emptyName:
		spooled = append(published[last:], spooled...)
	}
	for len(spooled) > 0 {
		n := smallRun(spooled)
		if err := a.rollRun(spooled[:n]); err != nil {
			return err
		}
		spooled = spooled[n:]
	}
	return nil
}

// unrolled lists the spool, without what an interrupted roll had already copied.
func (a Archive) unrolled() ([]File, error) {
	spooled, err := list(a.spool, spoolSuffix)
	if err != nil || len(spooled) == 0 {
		return nil, err
	}
	rolled, err := lastID(a.folder, parquetSuffix)
	if err != nil {
		return nil, err
	}
	for i, f := range spooled {
		if _, last, err := f.Contents(); err != nil || last > rolled {
			return spooled[i:], err
		}
		if err := os.Remove(f.Path); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// smallRun counts the leading files that make up one full file.
func smallRun(files []File) int {
	n, bytes := 1, files[0].Bytes
	for n < len(files) && bytes < 2*fullBytes && max(files[0].Bytes, files[n].Bytes) < fullBytes {
		bytes += files[n].Bytes
		n++
	}
	return n
}

func (a Archive) rollRun(run []File) error {
	name := strings.TrimSuffix(filepath.Base(run[0].Path), filepath.Ext(run[0].Path)) + parquetSuffix
	path := filepath.Join(a.folder, name)
	if len(run) == 1 {
		return durable.Rename(run[0].Path, path)
	}
	err := a.join(path, run)
	failpoint.Reach(failpoint.AfterRoll)
	for _, f := range run {
		if err == nil && f.Path != path {
			err = os.Remove(f.Path)
		}
	}
	return err
}

func (a Archive) join(path string, files []File) error {
	w, err := newWriter(a.spool, path)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := readFile(f.Path, w.Add); err != nil {
			return errors.Join(err, w.temp.Close())
		}
	}
	return w.Seal()
}
