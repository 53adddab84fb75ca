package web_test

import (
	"strings"
	"testing"
)

const prose = "<p>This sentence is here so that the page reads like an article, with commas, clauses, and some length to it. " +
	"Another one follows it, since a paragraph of a single sentence would hardly count for much.</p>"

func TestAnArticleBecomesMarkdownWithoutItsMenus(t *testing.T) {
	t.Parallel()
	s := serving(t, "text/html", `<title>The  Guide</title><style>p{}</style><nav><a href="/menu">Menu</a></nav><article><h2>Set up</h2>`+
		strings.Repeat(prose, 12)+`<p>Call <code>a_b&lt;T&gt;</code> with snake_case, as <a href="../ref?p=x;a=b+c#top">the <b>reference</b> </a>says.
		<img src="data:image/png;base64,AAAA" alt="A chart"></p><pre><code class="language-go">if a &lt; b {
	return
}</code></pre><table><tr><th>Name</th><th>Use</th></tr><tr><td>x</td><td>y</td></tr></table></article><footer>Imprint</footer>`)
	result := s.fetch()
	s.has(result.Text, "Title: The Guide\n", "## Set up", "`a_b<T>` with snake_case", "[the **reference**](http://site.example/ref?p=x;a=b+c) says",
		"(image: A chart)", "```go\nif a < b {\n\treturn\n}\n```", "| x | y |", "!Menu", "!Imprint", "!base64", "!p{}")
	s.offers(result, "http://site.example/ref?p=x;a=b+c")
}

func TestAnIndexKeepsItsLinksAndOffersThoseShown(t *testing.T) {
	t.Parallel()
	s := serving(t, "text/html", `<base href="https://cdn.example/v2/"><ul>
		<li><a href="a b">A</a> <li><a href="//Other.example">B</a> <li><a href="Go_(language)">C</a> <li><a href="odd).">D</a>
		<li><a href="a%20b#again">E</a> <li><a href="#top">F</a> <li><a href="javascript:go()">G</a> <li><a href="/unseen"></a>
		<li><a href="https://same.example/">https://same.example/</a> <li>Bare: https://bare.example/x, and more
		</ul><!-- https://comment.example --><script>"https://script.example"</script>`)
	result := s.fetch()
	s.has(result.Text, "- [A](https://cdn.example/v2/a%20b)\n", "- F\n", "!javascript")
	s.offers(result, "https://cdn.example/v2/a%20b", "https://other.example/", "https://cdn.example/v2/Go_(language)",
		"https://cdn.example/v2/odd%29.", "https://same.example/", "https://bare.example/x")
}

// swelling holds small pages whose Markdown, made naively, would be huge.
func swelling(scale int) map[string]string {
	return map[string]string{
		"quotes":  strings.Repeat("<blockquote>", 400) + "<pre>" + strings.Repeat("x\n", 300*scale),
		"lists":   strings.Repeat("<ol start=999999999999999><li>", 10) + "<pre>" + strings.Repeat("x\n", 140*scale),
		"spans":   "<table><tr><td colspan=99999999 rowspan=99999999>x",
		"columns": "<table><tr>" + strings.Repeat("<td>x", 500*scale) + strings.Repeat("<tr><td>x", 500*scale),
		"links":   `<base href="/` + strings.Repeat("a", 8000) + `/">` + strings.Repeat("<a href=x>x</a>", 1000*scale),
		"depth":   strings.Repeat("<div>", 400) + strings.Repeat(prose, 20*scale),
	}
}

func TestAPageCannotSwellWithoutBound(t *testing.T) {
	t.Parallel()
	for name, page := range swelling(1) {
		last := 2
		if name == "links" {
			last = 200
		}
		s := serving(t, "text/html", page)
		s.has(s.call(args{"url": "http://site.example/", "page": last}).Text, "There is no page")
	}
}

func BenchmarkFetching(b *testing.B) {
	pages := swelling(100)
	pages["article"] = "<article>" + strings.Repeat(prose, 5000)
	for name, page := range pages {
		b.Run(name, func(b *testing.B) {
			s := serving(b, "text/html", page)
			b.ReportAllocs()
			for b.Loop() {
				s.fetch()
			}
		})
	}
}
