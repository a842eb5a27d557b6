package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/agentcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/capsulecmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/feedcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/ledgercmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd/demo"
	"github.com/thymus-network/thymus/cmd/thymus/internal/peercmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/rulecmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/archive/move"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/claim"
)

// forms are the types that one command may print. A new one goes last.
type forms []reflect.Type

func of[In, Out any](control.Op[In, Out]) reflect.Type { return reflect.TypeFor[Out]() }

func own[T any]() reflect.Type { return reflect.TypeFor[T]() }

// answers says what each command prints with --json, for the record. Every such output in
// the other tests is held to it. With no form, it prints only text or another program's protocol.
var answers = map[string]forms{
	"adopt":                      {own[capsulecmd.AdoptedCapsule]()},
	"alerts":                     {own[alerts.Alert]()},
	"alerts token":               {own[cli.Token]()},
	"approver add":               {of(control.AddApprover)},
	"approver list":              {of(control.Approvers)},
	"approver remove":            {of(control.RemoveApprover)},
	"hook token":                 {own[cli.Token]()},
	"outcomes":                   {own[rulecmd.LabelledRuns]()},
	"unjudged":                   {of(control.Unjudged)},
	"alias add":                  {of(control.AddAlias)},
	"alias list":                 {of(control.Aliases)},
	"alias remove":               {of(control.RemoveAlias)},
	"allow":                      {of(control.Allow), of(control.Disallow)},
	"approve":                    {of(control.Approve)},
	"attest":                     {of(control.Publish), own[capsule.Label]()},
	"audit checkpoint":           {own[cli.WrittenFile](), own[document]()},
	"audit erase":                {of(control.Erase)},
	"audit export":               {own[cli.WrittenFile](), own[document]()},
	"audit reads":                {of(control.AuditReads)},
	"audit bound":                {of(control.SetBound)},
	"audit retain":               {of(control.Retain), of(control.Retentions)},
	"audit verify":               {own[statecore.Verification]()},
	"backup create":              {own[cli.WrittenFile]()},
	"backup restore":             {own[backup.Restored]()},
	"bundle check":               {own[ledgercmd.CheckedBundle]()},
	"bundle contract":            {own[**bundle.Contract]()}, // null for an unknown name, as in the original
	"bundle diff":                {own[bundle.Difference]()},
	"bundle export":              {own[cli.WrittenFile](), own[document]()},
	"bundle import":              {of(control.Import)},
	"bundle incident":            {own[bundle.Incident]()},
	"bundle plan":                {own[bundle.Plan]()},
	"bundle suite":               {own[bundle.Suite]()},
	"capsule add":                {of(control.AddCapsule)},
	"capsule build":              {own[capsulecmd.BuiltCapsule]()},
	"capsule export":             {own[capsule.Manifest]()},
	"capsule fetch":              {of(control.Fetch)},
	"capsule import":             {own[capsulecmd.Intake]()},
	"capsule list":               {of(control.Failures), of(control.Capsules)},
	"capsule show":               {own[capsulecmd.ShownCapsule]()},
	"capsule status":             {of(control.Standing)},
	"check":                      {own[harness.Checked]()},
	"claim challenge":            {of(control.ChallengeClaim)},
	"claim challenges":           {of(control.ListChallenges)},
	"claim export":               {own[cli.WrittenFile](), own[document]()},
	"claim list":                 {of(control.ListClaims)},
	"claim proof":                {own[claim.Proof]()},
	"claim resolve":              {of(control.ResolveChallenge)},
	"claim show":                 {own[claim.Claim]()},
	"claim submit":               {of(control.SubmitClaim)},
	"claim verify":               {own[audit.ProofReport]()},
	"completion bash":            {},
	"completion fish":            {},
	"completion powershell":      {},
	"completion zsh":             {},
	"config":                     {own[nodecmd.SettingsInEffect]()},
	"demo":                       {own[demo.Outcome]()},
	"deny":                       {of(control.Decline)},
	"doctor":                     {own[setup.Diagnosis]()},
	"domain list":                {of(control.ListPacks)},
	"domain register":            {of(control.RegisterPack)},
	"domain show":                {of(control.ShowPack)},
	"domain validate":            {own[claim.Validation]()},
	"fail-safe list":             {of(control.FailSafes)},
	"fail-safe release":          {of(control.ReleaseFailSafe)},
	"explain":                    {of(control.Explain)},
	"feed add":                   {own[control.UpdatedFeed]()},
	"feed list":                  {of(control.Feeds)},
	"feed publish":               {own[feedcmd.PublishedFeed]()},
	"feed remove":                {of(control.RemoveFeed)},
	"feed update":                {own[[]control.UpdatedFeed]()},
	"fleet":                      {of(control.Fleet)},
	"fleet promote":              {of(control.Promote)},
	"fleet remove":               {of(control.RemoveMember)},
	"fleet report":               {of(control.SentReport)},
	"fleet show":                 {of(control.FleetMember)},
	"help":                       {},
	"hook claude-code":           {},
	"hook claude-code install":   {own[[]hooks.Change]()},
	"hook claude-code uninstall": {own[[]hooks.Change]()},
	"hook codex":                 {},
	"hook codex install":         {own[[]hooks.Change]()},
	"hook codex uninstall":       {own[[]hooks.Change]()},
	"hook copilot-cli":           {},
	"hook copilot-cli install":   {own[[]hooks.Change]()},
	"hook copilot-cli uninstall": {own[[]hooks.Change]()},
	"hook opencode":              {},
	"hook opencode install":      {own[[]hooks.Change]()},
	"hook opencode uninstall":    {own[[]hooks.Change]()},
	"hook qwen-code":             {},
	"hook qwen-code install":     {own[[]hooks.Change]()},
	"hook qwen-code uninstall":   {own[[]hooks.Change]()},
	"hook cursor":                {},
	"hook cursor install":        {own[[]hooks.Change]()},
	"hook cursor uninstall":      {own[[]hooks.Change]()},
	"hook gemini-cli":            {},
	"hook gemini-cli install":    {own[[]hooks.Change]()},
	"hook gemini-cli uninstall":  {own[[]hooks.Change]()},
	"hook install":               {own[[]hooks.Change]()},
	"hook uninstall":             {own[[]hooks.Change]()},
	"id":                         {of(control.Identify)},
	"import":                     {own[rulecmd.ImportedRuns]()},
	"incident": {
		own[rulecmd.HandledIncident](),
		of(control.ListIncidents),
		own[incident.Prompt](),
		of(control.DiscardProposal),
	},
	"init":               {own[agentcmd.Onboarding]()},
	"invite":             {own[peercmd.Invitation]()},
	"join":               {own[peercmd.Joined]()},
	"key files":          {own[[]string]()},
	"move":               {own[move.Moved]()},
	"key pem":            {own[peercmd.PublicKey]()},
	"key revoke":         {of(control.RevokeKey), own[capsule.Label]()},
	"key rotate":         {of(control.RotateKey)},
	"learn":              {of(control.Learn), own[incident.Prompt]()},
	"man":                {own[writtenDirectory]()},
	"mark":               {of(control.Mark)},
	"mcp install":        {own[[]hooks.ServerChange]()},
	"mcp uninstall":      {own[[]hooks.ServerChange]()},
	"mcp proxy":          {own[agentcmd.ProxyAddress]()},
	"mcp serve":          {},
	"migrate":            {own[ledgercmd.Migration]()},
	"network create":     {of(control.Join)},
	"network leave":      {of(control.Leave)},
	"network list":       {of(control.Networks)},
	"network upgrade":    {of(control.UpgradeNetwork)},
	"node":               {of(control.Identify)},
	"peer add":           {of(control.AddPeer)},
	"peer block":         {of(control.AddPeer)},
	"peer list":          {of(control.Peers)},
	"peer remove":        {of(control.RemovePeer)},
	"pack add":           {of(control.AddRules)},
	"pack list":          {of(control.Packs)},
	"pack remove":        {of(control.RemovePacks)},
	"pack show":          {own[[]catalogue.Entry]()},
	"pending":            {of(control.Pending), of(control.Answered)},
	"publish":            {of(control.Publish), of(control.PublishRules)},
	"reject":             {of(control.Reject)},
	"report":             {of(control.Performances)},
	"resume":             {of(control.Suspend)},
	"retest":             {own[capsulecmd.MappedRetest](), own[[]capsulecmd.RetestedFile]()},
	"review":             {of(control.Reviews), of(control.Amend)},
	"revoke":             {of(control.Revoke)},
	"rollout":            {of(control.Rollouts)},
	"rollout advance":    {of(control.AdvanceRollout)},
	"rollout cancel":     {of(control.CancelRollout)},
	"rollout halt":       {of(control.HaltRollout)},
	"rule disable":       {of(control.DisableRule)},
	"rule enable":        {of(control.DisableRule)},
	"rule history":       {of(control.RuleHistory)},
	"rule rollback":      {of(control.RollBackRule)},
	"rule add":           {of(control.AddRules)},
	"rule list":          {of(control.Rules)},
	"rule remove":        {of(control.RemoveRule)},
	"rule show":          {own[statecore.Installed]()},
	"rule test":          {own[rulecmd.TestedRules]()},
	"rule tune":          {of(control.Tune)},
	"runs":               {of(control.Runs), of(control.ShowRun)},
	"search":             {own[[]search.Hit]()},
	"service install":    {own[nodecmd.InstalledService](), own[nodecmd.ServiceDefinition]()},
	"service uninstall":  {own[nodecmd.RemovedService]()},
	"sign":               {own[capsule.Label]()},
	"snapshot create":    {of(control.TakeSnapshot)},
	"snapshot diff":      {of(control.DiffSnapshots)},
	"snapshot last-good": {of(control.LastGood)},
	"snapshot list":      {of(control.ListSnapshots)},
	"snapshot push":      {of(control.PushSnapshots)},
	"snapshot rebuild":   {own[replica.Rebuilt]()},
	"snapshot restore":   {of(control.RestoreSnapshot)},
	"snapshot show":      {of(control.ShowSnapshot)},
	"snapshot verify":    {of(control.CheckSnapshots)},
	"status":             {own[setup.Status]()},
	"suspend":            {of(control.Suspend)},
	"sync":               {of(control.Sync)},
	"trust add":          {of(control.Trust)},
	"trust list":         {of(control.Trusted)},
	"trust remove":       {of(control.Distrust)},
	"ui":                 {of(control.ConsoleLink)},
	"verify":             {of(control.Verify), of(control.VerifyProperties)},
	"version":            {own[build]()},
	"violations":         {of(control.Violations), of(control.RuleHits)},
	"webhook add":        {of(control.AddWebhook)},
	"webhook list":       {of(control.Webhooks)},
	"webhook remove":     {of(control.RemoveWebhook)},
	"webhook test":       {own[webhook.Result]()},
}

// A document is a signed file in a format of its own, printed where no --out is given.
type document any

func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "thymus ") }

// building keeps tests from making command trees at once, as cobra has global state.
var building sync.Mutex

// checkAnswer says how the output of a command with --json differs from each of its forms.
func checkAnswer(args []string, stdout string) error {
	if !slices.Contains(args, "--json") {
		return nil
	}
	building.Lock()
	cmd, _, _ := commandTree().Find(args)
	building.Unlock()
	for text := range strings.Lines(stdout) {
		var v any
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			return fmt.Errorf("%s printed %q with --json: %w", cmd.CommandPath(), text, err)
		}
		var misfits []string
		for _, form := range answers[nameOf(cmd)] {
			misfits = append(misfits, shapeOf(form).misfit(v, "$"))
		}
		if len(misfits) > 0 && !slices.Contains(misfits, "") {
			return fmt.Errorf("%s does not print what answers_test.go says:\n%s", cmd.CommandPath(), strings.Join(misfits, "or:\n"))
		}
	}
	return nil
}
