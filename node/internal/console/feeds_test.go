package console

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestAFeedIsAddedUpdatedAndRemoved(t *testing.T) {
	publisher, d := newDesk(t, t.TempDir()), newDesk(t, t.TempDir())
	site := filepath.Join(t.TempDir(), "rules&\u202efeed")
	testkit.Must(publisher.Registry.Publish(t.Context(), testkit.Variant(1, publisher.Registry.Key())))
	testkit.Must(feed.Write(t.Context(), site, testkit.Must(feed.Publish(t.Context(), publisher.System, feed.Publication{})).Edition))
	address := "address=" + url.QueryEscape(site)

	wantText(t, d.page(t, "feeds"), "follows no feed")
	d.act(t, "add-feed", address+"&signed_by=nobody", http.StatusBadRequest, "not a publisher's ID")
	d.act(t, "add-feed", address+"&signed_by="+string(d.ID()), http.StatusUnprocessableEntity, "it is signed by")
	d.act(t, "add-feed", address+"&trust=on&signed_by="+string(publisher.ID()), http.StatusOK, "1 shadow")
	d.act(t, "update-feeds", "", http.StatusOK, "1 of 1 feed up to date")

	testkit.OK(os.WriteFile(filepath.Join(site, "index.json"), []byte(`{"payloadType":"<script>","payload":"","signatures":[]}`), 0o600))
	d.act(t, "update-feeds", "", http.StatusOK, "0 of 1 feed up to date")
	page := d.page(t, "feeds")
	wantText(t, page, "refused", "its index is not valid", "1 shadow")
	if strings.Contains(page, "<script>") || strings.Contains(page, "\u202e") {
		t.Error("a feed's text is not escaped:", page)
	}

	d.act(t, "remove-feed", address, http.StatusOK, "No longer following")
	wantText(t, d.page(t, "feeds"), "follows no feed")
}
