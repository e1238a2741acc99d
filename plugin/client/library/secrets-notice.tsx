import { KeyRound } from 'lucide-react'
import { useState } from 'react'
import type { EntryView } from '../../protocol.generated.ts'
import { useWorkspace } from '../panel/workspace.ts'
import { Button, Confirm, call, Notice, ValueView } from '../shared/index.ts'
import { t } from './words.ts'

export function SecretsNotice({ view }: { view: EntryView }) {
  // The person allows what they were shown. If an agent edits it meanwhile, the revision no longer fits.
  const [shown, show] = useState<EntryView>()
  const cwd = useWorkspace()
  if (!view.untrusted || view.secrets.length === 0) return null
  return (
    <>
      <Notice
        tone="warn"
        title={t(view.entry.file ? 'untrustedFile' : 'untrusted')}
        actions={
          <Button small icon={KeyRound} onClick={() => show(view)}>
            {t('review')}
          </Button>
        }
      >
        {t('untrustedHint', { names: view.secrets.join(', ') })}
      </Notice>
      {shown && (
        <Confirm
          wide
          title={t('allowSecrets')}
          action={t('allowSecrets')}
          onConfirm={() =>
            call('library.allowSecrets', { id: shown.entry.id, version: shown.version, revision: shown.revision, cwd })
          }
          onClose={() => show(undefined)}
        >
          <p>{t('allowHint', { names: shown.secrets.join(', ') })}</p>
          <ValueView value={shown.document.text} />
        </Confirm>
      )}
    </>
  )
}
