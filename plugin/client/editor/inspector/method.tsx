// The method of an HTTP request, shown as it will be sent.
import { impliedMethods } from '../../../protocol.generated.ts'
import { Select } from '../../shared/index.ts'
import { asText } from './controls.tsx'
import type { Control, Values } from './fields.tsx'

const OPTIONS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'].map((method) => ({ value: method, label: method }))

export const methodOf = ({ method, body = null }: Values): string =>
  asText(method) || (body === null ? impliedMethods.withoutBody : impliedMethods.withBody)

export const httpMethod: Control = {
  View: ({ values, onChange }) => <Select value={methodOf(values)} options={OPTIONS} onChange={onChange} />,
}
