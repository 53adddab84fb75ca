import { FileText } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Schemas } from '../api/types'
import { Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactText } from '../ui/ExactText'

export const imageAddress = ({ media_type, data }: Schemas['Image']) => `data:${media_type};base64,${data}`

/** An attachment's name, which opens it if its content is at hand. `children` follow it in the chip. */
export function AttachmentChip({
  attachment: { name, text, image },
  children,
}: {
  attachment: Schemas['Attachment']
  children?: ReactNode
}) {
  const open = () =>
    showDialog((close) => (
      <Dialog wide title={name} onClose={close}>
        {image ? (
          <img className="result-image" src={imageAddress(image)} alt={name} />
        ) : (
          <pre className="verbatim" tabIndex={0}>
            {text}
          </pre>
        )}
      </Dialog>
    ))
  const label = (
    <>
      {image ? <img src={imageAddress(image)} alt="" /> : <FileText />}
      <span className="truncate">
        <ExactText text={name} />
      </span>
    </>
  )
  return (
    <li className="chip">
      {image || text ? (
        <button type="button" className="row" onClick={open}>
          {label}
        </button>
      ) : (
        <span className="row" title={name}>
          {label}
        </span>
      )}
      {children}
    </li>
  )
}
