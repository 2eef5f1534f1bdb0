package sandbox

import "strconv"

// profile is the derived part of an account that needs no text built.
type profile struct {
	// staleHandle is shown in place of the account's own, if it is set.
	staleHandle string

	location                   string
	favourites                 int64
	verified, canDM, sensitive bool
	hasLink                    bool
}

var places = []string{"", "", "", "Nowhere", "Lower Mockington", "Île Fictive", "Port Placeholder, ZZ", "架空の町", "The Sandbox 🏖"}

func (w *World) profile(u ref) profile {
	d := w.random(forProfile, u)
	return profile{
		location:   d.pick(places),
		favourites: int64(d.skewed(200_000)),
		verified:   d.oneIn(8),
		canDM:      d.oneIn(3),
		sensitive:  d.oneIn(40),
		hasLink:    d.oneIn(3),
	}
}

func (w *World) verified(u ref) bool { return w.profile(u).verified }

var surnames = []string{" Mockley", " Fakeson", " Sampleton", " McStub", " von Dummy", " Placeholder", " Testé", " (not real) 🦆"}

func (w *World) appendDisplayName(b []byte, u ref) []byte {
	d := w.random(forHandle, u)
	start := len(b)
	for range 3 {
		b = appendSyllable(b, &d)
	}
	b[start] -= 'a' - 'A'
	return append(b, d.pick(surnames)...)
}

func (w *World) appendBio(b []byte, u ref) []byte {
	d := w.random(forBio, u)
	if d.oneIn(12) {
		return b
	}
	b = append(b, "Invented account:"...)
	for range 4 + d.below(18) {
		b = append(append(b, ' '), w.vocab.plainWord(&d)...)
	}
	return b
}

func (w *World) appendAvatar(b []byte, u ref) []byte {
	d := w.random(forMedia, ^u)
	b = append(b, "https://img.site.example.com/profile_images/"...)
	b = strconv.AppendUint(b, d.Uint64()>>3, 10)
	return append(d.appendCode(append(b, '/'), 8), "_normal.jpg"...)
}

func (w *World) appendBanner(b []byte, u ref) []byte {
	b = append(b, "https://img.site.example.com/profile_banners/"...)
	return append(strconv.AppendInt(b, w.users[u].id, 10), "/1500x500"...)
}

func (w *World) appendBioLink(b []byte, u ref) []byte {
	return strconv.AppendInt(append(b, "https://home.site.example.com/"...), int64(u), 36)
}
