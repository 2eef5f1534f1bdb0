package sandbox

import (
	"math/bits"
	"math/rand/v2"
	"time"
)

// A purpose keeps the random streams of one tweet or account apart.
type purpose uint64

const (
	forHistory purpose = iota + 1
	forText
	forFacts
	forMedia
	forIdentity
	forHandle
	forProfile
	forBio
	forScore
	forThinning
	forPopularity
	forEarlyEnd
	forPage
	forRequest
	forArrival
	forWindow
	forLie
	forDrop
)

// random is a stream of random numbers that is cheap enough to make for every field, which
// lets text and profiles be derived on demand instead of stored.
type random struct{ pcg rand.PCG }

func newRandom(seed uint64, p purpose, n uint64) random {
	const spread = 0x9e3779b97f4a7c15
	var d random
	d.pcg.Seed((seed<<8|seed>>56)^uint64(p)*spread, (n+1)*spread)
	return d
}

// Uint64 makes random a [rand.Source].
func (d *random) Uint64() uint64 { return d.pcg.Uint64() }

func (d *random) below(n int) int {
	hi, _ := bits.Mul64(d.Uint64(), uint64(n))
	return int(hi)
}

func (d *random) oneIn(n int) bool { return d.below(n) == 0 }

func (d *random) chance(p float64) bool { return float64(d.Uint64()>>11) < p*(1<<53) }

// skewed returns a number below n, with each order of magnitude about as likely as the next.
func (d *random) skewed(n int) int {
	return d.below(max(1, n>>d.below(bits.Len(uint(n)))))
}

func (d *random) within(span time.Duration) time.Duration {
	return time.Duration(d.below(int(max(span, 1))))
}

func (d *random) pick(options []string) string { return options[d.below(len(options))] }

// appendCode appends n characters that look like a media key.
func (d *random) appendCode(b []byte, n int) []byte {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789xy"
	var pool uint64
	for i := range n {
		if i%10 == 0 {
			pool = d.Uint64()
		}
		b = append(b, alphabet[pool&63])
		pool >>= 6
	}
	return b
}
