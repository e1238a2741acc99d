export const name = 'turnwise'

export function apply(): void {}
