import { keepPreviousData, queryOptions } from '@tanstack/react-query'
import { svgAddress } from '../ui/svg'
import { readPreview, type FilePreview, type Place } from './queries'

export const isSvg = (path: string) => /\.svg$/i.test(path)

export const dataAddress = (image: NonNullable<FilePreview['image']>) => `data:${image.media_type};base64,${image.data}`

/** The address at which a file shows as an image, or null if it is none, or too large. */
export async function imageAddress({ path, image, text, truncated }: FilePreview) {
  if (image) return dataAddress(image)
  return isSvg(path) && text && !truncated ? svgAddress(text).catch(() => null) : null
}

/** One version of a file never changes. The last one stays in view until the next has loaded. */
export const imageQuery = (place: Place, path: string, version: string) =>
  queryOptions({
    queryKey: ['image', place, path, version],
    queryFn: async () => imageAddress(await readPreview(place, path)),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 60_000,
  })
