"""What a team uses around a comparison: git, settings, logins, reports and CI."""
