package provider

// Preset is a well-known service.
type Preset struct {
	Name     string
	Protocol Protocol
	BaseURL  string
	// KeyVariables are the vendor's usual environment variables for its key.
	// A service without any needs no key.
	KeyVariables []string
}

// Presets lists the well-known services, hosted ones first.
func Presets() []Preset {
	return []Preset{
		{"openai", Responses, "https://api.openai.com/v1", []string{"OPENAI_API_KEY"}},
		{"anthropic", Anthropic, "https://api.anthropic.com/v1", []string{"ANTHROPIC_API_KEY"}},
		{"gemini", Gemini, "https://generativelanguage.googleapis.com/v1beta", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
		{"openrouter", Chat, "https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}},
		{"deepseek", Chat, "https://api.deepseek.com/v1", []string{"DEEPSEEK_API_KEY"}},
		{"groq", Chat, "https://api.groq.com/openai/v1", []string{"GROQ_API_KEY"}},
		{"mistral", Chat, "https://api.mistral.ai/v1", []string{"MISTRAL_API_KEY"}},
		{"xai", Chat, "https://api.x.ai/v1", []string{"XAI_API_KEY"}},
		{"ollama", Chat, "http://localhost:11434/v1", nil},
		{"llamacpp", Chat, "http://localhost:8080/v1", nil},
		{"lmstudio", Chat, "http://localhost:1234/v1", nil},
		{"vllm", Chat, "http://localhost:8000/v1", nil},
	}
}
