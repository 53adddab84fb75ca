import { useQuery } from '@tanstack/react-query'
import { Image, ImageOff } from 'lucide-react'
import { use, useState } from 'react'
import { FileLink } from '../files/FileLink'
import { imageQuery } from '../files/images'
import { AnswersOf, useNamedFile } from '../files/named'
import { inAddress } from '../files/references'
import { t } from './strings'

interface ImageProps {
  address: string
  description: string
  /** It is inside a link, so it cannot be one itself. */
  linked: boolean
}

/** An image that an answer names. Only a file of the conversation is ever loaded. */
export function AnswerImage(props: ImageProps) {
  const name = inAddress(props.address)?.name
  return name ? <FileImage name={name} {...props} /> : <Placeholder {...props} />
}

function FileImage({ name, ...props }: ImageProps & { name: string }) {
  const { conversation } = use(AnswersOf)
  const file = useNamedFile(name)
  const { data: source, isError } = useQuery({
    ...imageQuery({ conversation }, name, file?.version ?? ''),
    enabled: Boolean(file),
  })
  const [broken, setBroken] = useState<string>()
  const refused = file === null || source === null || isError || (source !== undefined && source === broken)
  const shown =
    refused || !source ? (
      <Placeholder {...props} loading={!refused} />
    ) : (
      <img className="answer-image" src={source} alt={props.description || name} onError={() => setBroken(source)} />
    )
  return props.linked ? shown : <FileLink to={{ name }}>{shown}</FileLink>
}

function Placeholder({ address, description, loading }: ImageProps & { loading?: boolean }) {
  return (
    <span className="image-placeholder">
      {loading ? <Image /> : <ImageOff />} {t(loading ? 'loadingImage' : 'image')}
      {description && `: ${description}`} <code>{address.slice(0, 200)}</code>
    </span>
  )
}
