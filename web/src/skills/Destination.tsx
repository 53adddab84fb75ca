import { baseName } from '../i18n/format'
import { Choices } from '../ui/Field'
import { t } from './strings'

export type Place = 'home' | 'workspace'

/** Where new skills go. Without a folder there is no choice. */
export function Destination({
  workspace,
  value,
  onChange,
}: {
  workspace: string
  value: Place
  onChange: (place: Place) => void
}) {
  if (!workspace) return null
  const options = [
    { value: 'home' as const, label: t('forHome'), hint: t('forHomeHint') },
    { value: 'workspace' as const, label: t('forFolder', { name: baseName(workspace) }), hint: t('forFolderHint') },
  ]
  return <Choices label={t('destination')} value={value} options={options} onChange={onChange} />
}
