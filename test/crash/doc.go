// Package crash tests the real binary under what befalls an unattended job:
// kills, signals, a full disk, other processes, and damaged files.
//
// A few kills run with go test. With SORSA_ETL_KILLS=1000, as `make soak` sets
// it, TestSoak runs that many and prints its figures.
package crash
