import { type ReactNode, useState } from 'react'
import type { FleetLink, LinkKind, Member } from '../../protocol.generated.ts'
import { Confirm, call, common, Field, Input, type Option, Select, Textarea } from '../shared/index.ts'
import { linkLabel, t } from './words.ts'

const KINDS: LinkKind[] = ['send', 'wait', 'note']

interface MemberProps {
  session: string
  /** The member to edit. Without one, a candidate is added. */
  member?: Member
  candidates: Option[]
  onClose(): void
}

export function MemberDialog({ session, member, candidates, onClose }: MemberProps): ReactNode {
  const [draft, setDraft] = useState(member ?? { session: candidates[0]?.value ?? '', alias: '', role: '', note: '' })
  const bind = (field: 'session' | 'alias' | 'role' | 'note') => ({
    value: draft[field],
    onChange: (value: string) => setDraft({ ...draft, [field]: value }),
  })
  return (
    <Confirm
      title={t(member ? 'editSession' : 'addSession')}
      action={common(member ? 'save' : 'add')}
      disabled={!draft.session}
      onConfirm={() =>
        call('fleet.put', { session, member: { ...draft, alias: draft.alias.trim(), role: draft.role.trim() } })
      }
      onClose={onClose}
    >
      {draft.session ? (
        <>
          {!member && (
            <Field label={t('session')}>
              <Select options={candidates} {...bind('session')} />
            </Field>
          )}
          <Field label={t('alias')} hint={t('aliasHint')}>
            <Input {...bind('alias')} />
          </Field>
          <Field label={t('role')}>
            <Input {...bind('role')} />
          </Field>
          <Field label={t('note')}>
            <Textarea {...bind('note')} />
          </Field>
        </>
      ) : (
        t('noCandidates')
      )}
    </Confirm>
  )
}

export function LinkDialog({
  session,
  members,
  onClose,
}: {
  session: string
  members: Option[]
  onClose(): void
}): ReactNode {
  const others = (from: string) => members.filter(({ value }) => value !== from)
  const starting = (from = '', to?: string) => ({ from, to: to && to !== from ? to : (others(from)[0]?.value ?? '') })
  const [link, setLink] = useState<FleetLink>({ id: '', kind: 'send', ...starting(members[0]?.value) })
  return (
    <Confirm
      title={t('addLink')}
      action={common('add')}
      onConfirm={() => call('fleet.link', { session, link })}
      onClose={onClose}
    >
      <Field label={t('from')}>
        <Select
          options={members}
          value={link.from}
          onChange={(from) => setLink({ ...link, ...starting(from, link.to) })}
        />
      </Field>
      <Field label={t('kind')}>
        <Select
          options={KINDS.map((value) => ({ value, label: linkLabel(value) }))}
          value={link.kind}
          onChange={(kind) => setLink({ ...link, kind })}
        />
      </Field>
      <Field label={t('to')}>
        <Select options={others(link.from)} value={link.to} onChange={(to) => setLink({ ...link, to })} />
      </Field>
    </Confirm>
  )
}
