package invite_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/testkit"
)

var token = invite.Token{
	Name: "acme", Secret: bytes.Repeat([]byte{1}, 32), Addrs: []string{"/ip4/192.0.2.7/tcp/4701"},
	Trust: []capsule.ID{capsule.NewKey().ID()},
}

// These are the values in docs/protocol.md.
func TestDerivedValues(t *testing.T) {
	testkit.Equal(t, "ID", token.Secret.ID(), "1c7a51b25266bc322074eb6e85e48fc0")
	testkit.Equal(t, "proof", hex.EncodeToString(token.Secret.Proof("A", "B")),
		"77fba7c816ef493b3b64050a081ab85b8a29255936e1b2cd58b99670984e4d0a")
}

func TestATokenWithATicket(t *testing.T) {
	ticketed := token
	ticketed.Secret, ticketed.Ticket, ticketed.Network = nil, invite.NewSecret(), token.Secret.ID()
	ticketed.Terms = invite.Terms{Hub: "12D3KooW", Fleet: true, DailyLimit: 7}
	testkit.Equal(t, "formats", []string{token.String()[:8], ticketed.String()[:8]}, "[thymus1- thymus2-]")
	testkit.Equal(t, "the token", testkit.Must(invite.Parse(ticketed.String())), ticketed)
	for _, spoil := range []func(*invite.Token){
		func(t *invite.Token) { t.Network = "../keys" },
		func(t *invite.Token) { t.Ticket = t.Ticket[1:] },
		func(t *invite.Token) { t.Secret = token.Secret },
		func(t *invite.Token) { t.Hub = "" },
	} {
		bad := ticketed
		spoil(&bad)
		_, err := invite.Parse(bad.String())
		testkit.WantError(t, err, "does not fit")
	}
}

func TestATokenSurvivesMailAndShowsDamage(t *testing.T) {
	text := token.String()
	for _, pasted := range []string{text, "\ufeff\"" + text + "\"\r\n", text[:70] + "\r\n  " + text[70:]} {
		testkit.Equal(t, "the token", testkit.Must(invite.Parse(pasted)), token)
	}
	for i := range len(text) - 1 { // the last character has bits to spare
		for _, damaged := range []string{text[:i], text[:i] + string(text[i]^1) + text[i+1:]} {
			if _, err := invite.Parse(damaged); err == nil {
				t.Errorf("%s was accepted", damaged)
			}
		}
	}
	for bad, want := range map[string]string{
		strings.Repeat("x", invite.MaxToken+1):                           "at most",
		invite.Token{Name: "acme"}.String():                              "does not fit",
		invite.Token{Name: "public", Secret: token.Secret}.String():      "does not fit",
		invite.Token{Name: "../x", Secret: token.Secret}.String():        "not a network's name",
		invite.Token{Name: "public", Trust: []capsule.ID{"me"}}.String(): "not a publisher's ID",
	} {
		_, err := invite.Parse(bad)
		testkit.WantError(t, err, want)
	}
}
