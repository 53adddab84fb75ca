import type { Schemas } from '../api/types'

/** One model, wherever it stands: in the catalogue, on its way, or here. */
export interface ListedModel {
  name: string
  entry?: Schemas['CatalogueEntry']
  download?: Schemas['ModelDownload']
  model?: Schemas['DeviceModel']
}

/** The user's own by name, then the recommended one and the rest of the catalogue. An item keeps its place as it is downloaded. */
export function listModels({ catalogue: entries, downloads, models }: Schemas['Device'], slow: boolean): ListedModel[] {
  // Ambit goes by memory. In a browser without a GPU, speed runs out long before that.
  const catalogue = slow
    ? entries.map((entry, index) => ({ ...entry, recommended: index === 0 && entry.fits }))
    : entries
  const listed = catalogue.toSorted((a, b) => Number(b.recommended) - Number(a.recommended)).map(({ name }) => name)
  const own = [...downloads, ...models].map(({ name }) => name).filter((name) => !listed.includes(name))
  return [...new Set([...own.sort(), ...listed])].map((name) => {
    const named = (other: { name: string }) => other.name === name
    const model = models.find(named)
    return { name, model, entry: catalogue.find(named), download: model ? undefined : downloads.find(named) }
  })
}

/** Tells a file on Ambit's machine from a name on Hugging Face. File managers copy a path in quotes. */
export const isPath = (text: string) => /^\s*["']?([/\\~.]|[a-z]:[/\\])/i.test(text)
