// Package durable makes files that other writers produced survive a power cut.
package durable

import (
	"errors"
	"os"
	"path/filepath"
)

// Sync flushes a file or a folder to disk.
func Sync(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Rename flushes a finished file and moves it into place, making the folder if
// need be.
func Rename(from, to string) error {
	if err := Sync(from); err != nil {
		return err
	}
	folder := filepath.Dir(to)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return Sync(folder)
}
