"use client";

import { useState } from "react";

export default function DeleteButton({ action }) {
  const [asking, setAsking] = useState(false);
  if (!asking) return <button onClick={() => setAsking(true)}>Delete</button>;
  return (
    <form action={action} className="row">
      <span>This draft will be gone for good.</span>
      <button>Delete draft</button>
      <button type="button" onClick={() => setAsking(false)}>Keep it</button>
    </form>
  );
}
