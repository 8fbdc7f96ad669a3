export default function NotFound() {
  return <h1>We could not find that page</h1>;
}
