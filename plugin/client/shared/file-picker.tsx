import type { ReactNode, Ref } from 'react'

interface FilePickerProps {
  /** A click on it opens the browser's dialog. */
  input: Ref<HTMLInputElement>
  accept?: string
  folder?: boolean
  onPick(files: File[]): void
}

export const FilePicker = ({ input, accept, folder, onPick }: FilePickerProps): ReactNode => (
  <input
    ref={input}
    type="file"
    hidden
    accept={accept}
    {...(folder ? { webkitdirectory: '' } : { multiple: true })}
    onChange={({ target }) => {
      onPick([...(target.files ?? [])])
      // Picking the same file again must count as a change.
      target.value = ''
    }}
  />
)
