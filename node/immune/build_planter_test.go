package immune_test

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/blake3"
)

// A planter makes random private values, and finds them again.
type planter struct {
	*rand.Rand
	planted []string
}

func (p *planter) plant(value string) string {
	p.planted = append(p.planted, value)
	return value
}

func (p *planter) of(alphabet string, least, most int) string {
	from, picked := []rune(alphabet), make([]rune, least+p.IntN(most-least+1))
	for i := range picked {
		picked[i] = from[p.IntN(len(from))]
	}
	return p.plant(string(picked))
}

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "23456789"
)

func (p *planter) word() string { return p.of(lower, 9, 16) }
func (p *planter) id() string   { return p.of(lower+upper+digits, 10, 24) }
func (p *planter) foreign() string {
	return p.of("äöüßçñøłжщыλωθ日本語漢字한글", 7, 12)
}
func (p *planter) password() string {
	return "P" + p.of(`!#$%&()*+,-./:;<=>?@[\]^_{|}~"'`+"kW7", 12, 20)
}
func (p *planter) email() string    { return p.word() + "@" + p.word() + ".org" }
func (p *planter) big() json.Number { return json.Number(p.of(digits, 21, 38)) }

// text is any sort of string.
func (p *planter) text() string {
	return []func() string{p.word, p.id, p.foreign, p.password, p.email}[p.IntN(5)]()
}

func (p *planter) sentence(middle string) string {
	return fmt.Sprintf("%s %s, %s %s. %s", p.word(), p.foreign(), middle, p.email(), p.password())
}

// amount is between two bounds, with enough digits to be unique.
func (p *planter) amount(least, most int) json.Number {
	return json.Number(strconv.Itoa(least+p.IntN(most-least)) + "." + p.of(digits, 7, 7))
}

// whole has six to nine digits.
func (p *planter) whole() int {
	n, _ := strconv.Atoi(p.of(digits, 6, 9))
	return n
}

func (p *planter) between(least, most time.Duration) time.Duration {
	return least + time.Duration(p.Int64N(int64(most-least)))
}

func (p *planter) time(t time.Time, layout string) string {
	p.plant(t.Format(time.DateOnly))
	p.plant(strconv.FormatInt(t.Unix(), 10))
	return t.Format(layout)
}

// fragmentLength is how many characters of a value count as a leak.
const fragmentLength = 6

// foundIn returns a planted value that text holds in some form, and that form.
func (p *planter) foundIn(text string) (value, form string) {
	text = strings.ToLower(text)
	for _, value := range p.planted {
		for _, form := range append(fragments(value), encodings(value)...) {
			if strings.Contains(text, strings.ToLower(form)) {
				return value, form
			}
		}
	}
	return "", ""
}

func fragments(value string) (parts []string) {
	if _, err := time.Parse(time.DateOnly, value); err == nil {
		return []string{value, value[:len("2006-01")]}
	}
	runes := []rune(value)
	for i := 0; i == 0 || i+fragmentLength <= len(runes); i++ {
		parts = append(parts, string(runes[i:min(len(runes), i+fragmentLength)]))
	}
	return parts
}

func encodings(value string) []string {
	data := []byte(value)
	m, s1, s256, b3 := md5.Sum(data), sha1.Sum(data), sha256.Sum256(data), blake3.Sum256(data)
	forms := []string{url.QueryEscape(value), url.PathEscape(value)}
	// Base64 depends on where in a longer text the value starts.
	for _, b := range [][]byte{data, data[1:], data[2:], m[:6], s1[:6], s256[:6], b3[:6]} {
		groups := b[:max(len(b)/3*3, min(len(b), 6))]
		forms = append(forms, hex.EncodeToString(b), base64.RawStdEncoding.EncodeToString(groups),
			base64.RawURLEncoding.EncodeToString(groups))
	}
	return forms
}
