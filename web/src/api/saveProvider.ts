import { api } from './client'
import { refresh } from './queries'
import type { Schemas } from './types'

/** Saves a provider and, if asked, makes it the default. */
export async function saveProvider(name: string, body: Schemas['ProviderDraft'], makeDefault?: boolean) {
  await api.PUT('/api/v1/providers/{name}', { params: { path: { name } }, body })
  if (makeDefault) await api.PATCH('/api/v1/settings', { body: { default_provider: name } })
  await Promise.all([refresh('providers'), refresh('state'), refresh('models', name)])
}
