from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0011_adopt_the_admin_log"),
    ]

    operations = [
        migrations.AddField(
            model_name="provenance",
            name="former",
            field=models.JSONField(default=list),
        ),
    ]
