import { useQuery } from '@tanstack/react-query'
import { ImageOff } from 'lucide-react'
import { EmptyState, Loading } from '../ui/States'
import { imageAddress } from './images'
import type { FilePreview } from './queries'
import { t } from './strings'

export function ImagePreview({ file }: { file: FilePreview }) {
  const { data: source } = useQuery({
    queryKey: ['imagePreview', file.path, file.version],
    queryFn: () => imageAddress(file),
    gcTime: 0,
  })
  if (source === undefined) return <Loading />
  if (source === null) return <EmptyState icon={ImageOff} title={t('brokenImage')} />
  return (
    <div className="preview-image">
      <img alt={file.path} src={source} />
    </div>
  )
}
