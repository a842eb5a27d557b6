package secrets

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

// fewPassages is how many a process scans before it is worth compiling every rule.
const fewPassages = 64

var detectors detectorSource

// A detectorSource compiles gitleaks' rules as passages call for them, since all
// of them take 60 ms and a hook scans one event. Gitleaks itself passes over a
// rule whose keywords a passage lacks, so the findings are the same.
type detectorSource struct {
	mu       sync.Mutex
	passages int
	waiting  config.ViperConfig // the rules that are not compiled yet
	detector *detect.Detector
}

func (s *detectorSource) fitFor(passage string) *detect.Detector {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.detector == nil {
		s.waiting = defaultRules()
	} else if len(s.waiting.Rules) == 0 {
		return s.detector
	}
	s.passages++
	lower, due, all := strings.ToLower(passage), s.waiting, s.waiting.Rules
	occurs := func(keyword string) bool { return strings.Contains(lower, strings.ToLower(keyword)) }
	due.Rules, s.waiting.Rules = nil, nil
	for _, rule := range all {
		if s.passages > fewPassages || len(rule.Keywords) == 0 || slices.ContainsFunc(rule.Keywords, occurs) {
			due.Rules = append(due.Rules, rule)
		} else {
			s.waiting.Rules = append(s.waiting.Rules, rule)
		}
	}
	if len(due.Rules) > 0 || s.detector == nil {
		s.add(due)
	}
	return s.detector
}

// add makes a new detector, as the old one may be in use.
func (s *detectorSource) add(file config.ViperConfig) {
	rules, err := file.Translate()
	mustLoad(err)
	if s.detector != nil {
		maps.Copy(rules.Rules, s.detector.Config.Rules)
		maps.Copy(rules.Keywords, s.detector.Config.Keywords)
		rules.Allowlists = s.detector.Config.Allowlists
	}
	s.waiting = config.ViperConfig{Rules: s.waiting.Rules} // the allow-lists are compiled once
	s.detector = detect.NewDetector(rules)
	s.detector.IgnoreGitleaksAllow = true // the text's author does not get to decide
}

// defaultRules avoids gitleaks' own loader, which overwrites the global viper.
func defaultRules() (file config.ViperConfig) {
	v := viper.New()
	v.SetConfigType("toml")
	mustLoad(v.ReadConfig(strings.NewReader(config.DefaultConfig)))
	mustLoad(v.Unmarshal(&file, viper.DecodeHook(nil))) // its hooks are slow, and none is needed
	return file
}

func mustLoad(err error) {
	if err != nil {
		panic(fmt.Sprintf("secrets: the rules embedded in gitleaks do not load: %v", err))
	}
}
