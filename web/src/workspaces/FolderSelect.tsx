import type { ComponentProps } from 'react'
import { baseName } from '../i18n/format'
import { SelectField } from '../ui/Field'

type FolderSelectProps = ComponentProps<typeof SelectField> & { folders: string[]; value: string }

/** Lists folders by name, since a narrow list would cut a path off before it. The chosen one's path is shown below. */
export function FolderSelect({ folders, children, ...rest }: FolderSelectProps) {
  const isAmbiguous = (path: string) => folders.some((other) => other !== path && baseName(other) === baseName(path))
  return (
    <SelectField hint={rest.value} {...rest}>
      {children}
      {folders.map((path) => (
        <option key={path} value={path}>
          {isAmbiguous(path) ? path : baseName(path)}
        </option>
      ))}
    </SelectField>
  )
}
