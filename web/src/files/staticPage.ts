// Makes an HTML file fit to show. The frame's sandbox and policy already stop scripts and requests. But a browser may
// open a connection before it asks the policy, for a hint, a link or a frame, so no outside address is left in a tag.
import createPurifier, { type WindowLike } from 'dompurify'
import { imageAddress } from './images'
import { readPreview, type FilePreview, type Place } from './queries'
import { inAddress } from './references'

/** How many of its style sheets and images a page gets. */
const maxFiles = 50
const addresses = ['href', 'xlink:href', 'src', 'srcset', 'poster', 'background', 'action', 'cite']

/** The page's root element, with the style sheets and images that it names in its folders put in. */
export async function staticPage(frame: Window, place: Place, { path, text = '' }: FilePreview) {
  // It parses with the frame's parser, since the app's policy forbids inline styles.
  const root = createPurifier(frame as unknown as WindowLike).sanitize(text, {
    WHOLE_DOCUMENT: true,
    RETURN_DOM: true,
    ADD_TAGS: ['link', 'use'],
    FORBID_TAGS: ['template'],
    FORBID_ATTR: ['autofocus'],
  }) as HTMLElement

  const files = new Map<string, Promise<FilePreview | undefined>>()
  const read = (address: string | null) => {
    const name = inAddress(address ?? '')?.name
    if (!name) return undefined
    const beside = name.startsWith('/') ? name.slice(1) : path.replace(/[^/]*$/, '') + name
    if (!files.has(beside) && files.size < maxFiles)
      files.set(
        beside,
        readPreview(place, beside).catch(() => undefined),
      )
    return files.get(beside)
  }
  const sheets = [...root.querySelectorAll('link')].map(async (link) => {
    const sheet = link.matches('[rel="stylesheet" i]') ? await read(link.getAttribute('href')) : undefined
    const style = link.ownerDocument.createElement('style')
    link.replaceWith(Object.assign(style, { textContent: sheet?.text ?? '', media: link.getAttribute('media') ?? '' }))
  })
  const images = [...root.querySelectorAll('img')].map(async (image) => {
    const file = await read(image.getAttribute('src'))
    if (file) image.setAttribute('src', (await imageAddress(file)) ?? '')
  })
  await Promise.all([...sheets, ...images])

  for (const element of [root, ...root.querySelectorAll('*')])
    for (const name of addresses) if (!staysInside(element, name)) element.removeAttribute(name)
  return root
}

function staysInside(element: Element, attribute: string) {
  const address = element.getAttribute(attribute) ?? ''
  if (attribute.endsWith('href') && address.startsWith('#')) return true
  return ['img', 'image'].includes(element.localName) && attribute !== 'srcset' && address.startsWith('data:image/')
}
