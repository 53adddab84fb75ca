package llm

// WebSource is a page that a provider's own web search found.
type WebSource struct {
	URL, Title string
	// Excerpt is a part of its text, where the provider gives one.
	Excerpt string
}
