import { t } from './strings'

export const approvalModes = () =>
  (['ask', 'edits', 'auto'] as const).map((value) => ({ value, label: t(value), hint: t(`${value}Hint`) }))
