from django.contrib import admin

from .models import Author, Book


@admin.register(Author)
class AuthorAdmin(admin.ModelAdmin):
    list_display = ("name", "books")
    ordering = ("name",)

    def books(self, author):
        return author.book_set.count()


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ("title", "author", "published", "copies", "status")
    list_filter = ("status", "author")
    search_fields = ("title",)
    ordering = ("title",)
    list_per_page = 5
    actions = ("mark_lent",)

    @admin.action(description="Mark selected books as lent")
    def mark_lent(self, request, queryset):
        count = queryset.update(status="lent")
        self.message_user(request, f"Books marked as lent: {count}.")
