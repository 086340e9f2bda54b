import type { ComponentProps, ReactNode } from 'react';
import { Icon, type IconName } from './Icon.js';

interface Props extends ComponentProps<'button'> {
  icon?: IconName;
  tone?: 'plain' | 'primary' | 'danger' | 'quiet';
}

export function Button({ icon, tone = 'plain', children, ...rest }: Props): ReactNode {
  return (
    <button type="button" className={`button ${tone}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: IconName; label: string }): ReactNode {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}
