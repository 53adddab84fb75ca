import { isRuntime } from '../device/queries'
import { t } from '../device/strings'

const services: Record<string, string> = {
  openai: 'OpenAI',
  chatgpt: 'ChatGPT',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
  openrouter: 'OpenRouter',
  deepseek: 'DeepSeek',
  groq: 'Groq',
  mistral: 'Mistral',
  xai: 'xAI',
  azure: 'Azure',
  bedrock: 'Bedrock',
  'bedrock-claude': 'Bedrock (Claude)',
  vertex: 'Vertex',
  'vertex-claude': 'Vertex (Claude)',
  ollama: 'Ollama',
  llamacpp: 'llama.cpp',
  lmstudio: 'LM Studio',
  vllm: 'vLLM',
}

/** A provider's name as its maker writes it. */
export const serviceName = (name: string) => (Object.hasOwn(services, name) && services[name]) || name

/** What to call a provider. One that runs its model on this device goes by its runtime. */
export const providerTitle = ({ name, protocol }: { name: string; protocol: string }) =>
  isRuntime(protocol) && name.startsWith(protocol) ? t(`name_${protocol}`) : serviceName(name)

export const protocols = {
  chat: 'OpenAI Chat Completions',
  responses: 'OpenAI Responses',
  anthropic: 'Anthropic Messages',
  gemini: 'Gemini',
}
