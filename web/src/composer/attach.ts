import { formatBytes } from '../i18n/format'
import { toast } from '../ui/toast'
import { addToDraft, getDraft, type Attachment } from './drafts'
import { t } from './strings'

// The server's limits, applied here so that a file is refused when it is added rather than when it is sent.
export const maxAttachments = 20
const maxImageBytes = 5 << 20
export const maxTextBytes = 1 << 20

const shownImages = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

export function readBase64(file: File) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader()
    reader.addEventListener('load', () => resolve(String(reader.result).split(';base64,')[1] ?? ''))
    reader.addEventListener('error', () => reject(reader.error))
    reader.readAsDataURL(file)
  })
}

const maxDocumentBytes = 20 << 20
const documentName = /\.(pdf|doc[xm]|xls[xm]|ppt[xm]|ipynb)$/i

function maxBytesOf({ name, type }: File) {
  if (documentName.test(name)) return maxDocumentBytes
  return type.startsWith('image/') ? maxImageBytes : maxTextBytes
}

/** Attaches pasted, dropped or picked files. Their bytes go as they are: the server tells images from text, and decodes it. */
export async function attachFiles(conversation: string | undefined, files: File[]) {
  const refuse = (text: string) => toast(text, { tone: 'danger' })
  for (const file of files) {
    const { name, size, type } = file
    if (getDraft(conversation).attachments.length >= maxAttachments)
      return refuse(t('tooMany', { limit: maxAttachments }))
    const maxBytes = maxBytesOf(file)
    if (size > maxBytes) refuse(t('tooLarge', { name, limit: formatBytes(maxBytes) }))
    else
      await readBase64(file).then(
        (data) =>
          addToDraft(conversation, {
            attachment: { name, data, media_type: shownImages.includes(type) ? type : undefined },
          }),
        () => refuse(t('unreadable', { name })),
      )
  }
}

export const attachmentName = ({ name, path }: Attachment) => path ?? name ?? ''
