import type { ReactNode } from 'react';
import logo from '../ui/logo.svg';

export function Brand(): ReactNode {
  return (
    <div className="brand">
      <img src={logo} alt="" />
      Offshoot
    </div>
  );
}
