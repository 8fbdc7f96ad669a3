import { List, Loader, Text } from "@mantine/core";
import { useEffect, useState } from "react";
import { request } from "./stock.js";

export default function Activity({ syncedAt }) {
  const [entries, setEntries] = useState(null);
  useEffect(() => {
    request("GET", "/activity").then(setEntries);
  }, [syncedAt]);

  if (!entries) return <Loader aria-label="Loading activity" />;
  if (entries.length === 0) return <Text>No changes yet.</Text>;
  return (
    <List>
      {entries.map((entry) => (
        <List.Item key={entry.id}>{new Date(entry.at).toLocaleTimeString("en-GB")} {entry.text}</List.Item>
      ))}
    </List>
  );
}
